"""Makes an .xclbin with no bitstream, which XRT's no-op device loads and launches.

The layouts are those of XRT's xclbin.h.
"""

import struct
import uuid

EMBEDDED_METADATA, MEM_TOPOLOGY, CONNECTIVITY, IP_LAYOUT = 2, 6, 7, 8
DDR4, IP_KERNEL = 1, 1
HEADER_BYTES, SECTION_HEADER_BYTES = 456, 40


def base_address(index):
    return 0x10000 * (index + 1)


def kernel_metadata(index, name, job_bytes, buffers):
    arguments = [("job", 0, job_bytes)] + [(f"buffer{i}", 1, 8) for i in range(buffers)]
    lines, offset = [], 0x10
    for number, (argument, is_buffer, size) in enumerate(arguments):
        lines.append(
            f'<arg name="{argument}" id="{number}" addressQualifier="{is_buffer}" '
            f'port="{"M_AXI_GMEM" if is_buffer else "S_AXI_CONTROL"}" size="{size:#x}" '
            f'offset="{offset:#x}" hostOffset="0x0" hostSize="{size:#x}" '
            f'type="{"float*" if is_buffer else "job_t"}"/>'
        )
        offset += size + 4
    return (
        f'<kernel name="{name}" language="clc" workGroupSize="1">'
        '<port name="M_AXI_GMEM" mode="master" range="0xFFFFFFFF" dataWidth="512" '
        'portType="addressable" base="0x0"/>'
        '<port name="S_AXI_CONTROL" mode="slave" range="0x1000" dataWidth="32" '
        'portType="addressable" base="0x0"/>'
        f'{"".join(lines)}<compileWorkGroupSize x="1" y="1" z="1"/>'
        '<maxWorkGroupSize x="1" y="1" z="1"/>'
        f'<instance name="{name}_1"><addrRemap base="{base_address(index):#x}" '
        'port="S_AXI_CONTROL"/></instance></kernel>'
    )


def sections(signatures):
    names = list(signatures)
    kernels = "".join(kernel_metadata(i, name, *signatures[name]) for i, name in enumerate(names))
    units = [(IP_KERNEL, 0, base_address(i), f"{n}:{n}_1".encode()) for i, n in enumerate(names)]
    assert all(len(unit[3]) < 64 for unit in units)
    links = [
        (argument, i, 0) for i, n in enumerate(names) for argument in range(1, signatures[n][1] + 1)
    ]
    return {
        MEM_TOPOLOGY: struct.pack("<i4xBB6xQQ16s", 1, DDR4, 1, 1 << 20, 0, b"bank0"),
        IP_LAYOUT: struct.pack("<i4x", len(units))
        + b"".join(struct.pack("<IIQ64s", *unit) for unit in units),
        CONNECTIVITY: struct.pack("<i", len(links))
        + b"".join(struct.pack("<iii", *link) for link in links),
        EMBEDDED_METADATA: (
            '<?xml version="1.0"?><project name="pool"><platform><device>'
            f'<core name="OCL_REGION_0" target="bitstream" type="clc_region">{kernels}</core>'
            "</device></platform></project>"
        ).encode(),
    }


def xclbin(signatures):
    """For each kernel's name: the bytes of its first argument, and how many buffers follow."""
    parts = sections(signatures)
    start = HEADER_BYTES + SECTION_HEADER_BYTES * len(parts)
    table, contents = b"", b""
    for kind, part in parts.items():
        table += struct.pack("<I16s4xQQ", kind, b"", start + len(contents), len(part))
        contents += part + bytes(-len(part) % 8)
    length = start + len(contents)
    header = struct.pack("<8si28x256xQ", b"xclbin2", -1, 1)
    header += struct.pack("<Q16xHBB4x16x64x", length, 0, 2, 1)
    header += struct.pack("<16s16xI4x", uuid.UUID(int=length).bytes, len(parts))
    return header + table + contents
