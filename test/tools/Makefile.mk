# The scripts compile their own small programs, with the compilers of the MPI under test.
EXTRA_DIST += test/tools/bench.test test/tools/commands.test test/tools/common.sh \
    test/tools/examples.test test/tools/fortran.F90 test/tools/fortran.test \
    test/tools/fortran_open.c test/tools/handlers.c test/tools/meddle.c test/tools/preload.test \
    test/tools/info.test test/tools/results.pl test/tools/run.test
