# For Intel's FPGA SDK for OpenCL, 22.4 or older. These rules have not been run with aoc.
#
#   make emulation                        pool.emulation.aocx, for the emulator
#   make report BOARD_PACKAGE=/path/bsp   the loops' II and the area, in minutes, with no bitstream
#   make hardware BOARD_PACKAGE=/path/bsp pool.hw.aocx, in hours
#
# To add your own kernels, set SOURCE to a file that includes pool.cl.

SOURCE ?= pool.cl
AOC ?= aoc
AOC_FLAGS ?=
board = -board-package=$(or $(BOARD_PACKAGE),$(error Set BOARD_PACKAGE to the board's package))

.PHONY: emulation report hardware
emulation: pool.emulation.aocx
hardware: pool.hw.aocx

pool.emulation.aocx: $(SOURCE) pool.cl
	$(AOC) -march=emulator $(AOC_FLAGS) $(SOURCE) -o $@

report: $(SOURCE) pool.cl
	$(AOC) -rtl -report $(board) $(AOC_FLAGS) $(SOURCE)

pool.hw.aocx: $(SOURCE) pool.cl
	$(AOC) -report $(board) $(AOC_FLAGS) $(SOURCE) -o $@
