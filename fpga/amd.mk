# For AMD's Vitis, 2023.1 or older. These rules have not been run with v++.
#
#   make emulation PLATFORM=NAME   pool.sw_emu.xclbin; run with XCL_EMULATION_MODE=sw_emu
#   make report PLATFORM=NAME      the kernels alone, for their HLS reports, with no bitstream
#   make hardware PLATFORM=NAME    pool.hw.xclbin, in hours
#
# To add your own kernels, set SOURCE to a file that includes pool.cl. Kernels that share a pipe
# must be compiled together, so the whole source is one object.

SOURCE ?= pool.cl
VPP ?= v++
VPP_FLAGS ?=
platform = --platform $(or $(PLATFORM),$(error Set PLATFORM to the board's platform))

.PHONY: emulation report hardware
.SECONDARY:
emulation: pool.sw_emu.xclbin emconfig.json
report: pool.hw.xo
hardware: pool.hw.xclbin

pool.%.xo: $(SOURCE) pool.cl
	$(VPP) -c -t $* $(platform) $(VPP_FLAGS) $(SOURCE) -o $@

linked.%.xclbin: pool.%.xo
	$(VPP) -l -t $* $(platform) $(VPP_FLAGS) $< -o $@

pool.%.xclbin: linked.%.xclbin
	$(VPP) -p -t $* $(platform) $< -o $@

emconfig.json:
	emconfigutil $(platform)
