# The scripts compile their own small programs, with the compilers of the MPI under test.
EXTRA_DIST += test/tools
