examplesdir = $(docdir)/examples
dist_examples_DATA = examples/array.c examples/cyclic.f90 examples/hyperslab.c

check_PROGRAMS += examples/array

if HAVE_HDF5
check_PROGRAMS += examples/hyperslab
examples_hyperslab_CPPFLAGS = $(HDF5_CPPFLAGS)
examples_hyperslab_LDADD = $(HDF5_LIBS)
endif
