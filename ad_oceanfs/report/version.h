/* The one place of the version. configure.ac and the Spack recipe read it here. */
#ifndef OFS_VERSION_H
#define OFS_VERSION_H

#define OFS_VERSION "2.0.0"

#endif
