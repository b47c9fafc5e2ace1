/* The driver's version. Inside MPICH, PACKAGE_VERSION is another package's. A test keeps this equal
 * to the one in configure.ac. */
#ifndef OFS_VERSION_H
#define OFS_VERSION_H

#define OFS_VERSION "1.0.0"

#endif
