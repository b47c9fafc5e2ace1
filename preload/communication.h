/* The calls by which one rank can tell another how far it has come, but for MPI_Barrier and
 * MPI_Bcast, which meeting.c has. A receive is one, since it completes a synchronous send.
 *
 * FACE_CALL(name, communicator, type of each parameter...) is for the includer to define. It names
 * the parameters a1, a2 and so on, counting from the last. */
#ifndef OFS_COMMUNICATION_H
#define OFS_COMMUNICATION_H

#include "host/host.h"

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define FACE_IN(Count) const void *, Count, MPI_Datatype
#define FACE_OUT(Count) void *, Count, MPI_Datatype
#define FACE_IN_V(Count, Place) const void *, const Count *, const Place *, MPI_Datatype
#define FACE_OUT_V(Count, Place) void *, const Count *, const Place *, MPI_Datatype
#define FACE_TARGET(Count) int, MPI_Aint, Count, MPI_Datatype

/* The blocking and the nonblocking form of a call that ends in a communicator, or in a window. */
#define FACE_PAIR(name, iname, c, ...) \
    FACE_CALL(name##c, a1, __VA_ARGS__, MPI_Comm) \
    FACE_CALL(iname##c, a2, __VA_ARGS__, MPI_Comm, MPI_Request *)
#define FACE_REMOTE(name, rname, c, ...) \
    FACE_CALL(name##c, MPI_COMM_NULL, __VA_ARGS__, MPI_Win) \
    FACE_CALL(rname##c, MPI_COMM_NULL, __VA_ARGS__, MPI_Win, MPI_Request *)

/* Those that have a large-count form too, whose names end in `c`. */
#define FACE_COUNTED(c, N, P) \
    FACE_PAIR(Send, Isend, c, FACE_IN(N), int, int) \
    FACE_PAIR(Bsend, Ibsend, c, FACE_IN(N), int, int) \
    FACE_PAIR(Rsend, Irsend, c, FACE_IN(N), int, int) \
    FACE_PAIR(Ssend, Issend, c, FACE_IN(N), int, int) \
    FACE_CALL(Recv##c, a2, FACE_OUT(N), int, int, MPI_Comm, MPI_Status *) \
    FACE_CALL(Irecv##c, a2, FACE_OUT(N), int, int, MPI_Comm, MPI_Request *) \
    FACE_CALL(Mrecv##c, MPI_COMM_NULL, FACE_OUT(N), MPI_Message *, MPI_Status *) \
    FACE_CALL(Imrecv##c, MPI_COMM_NULL, FACE_OUT(N), MPI_Message *, MPI_Request *) \
    FACE_CALL(Sendrecv##c, a2, FACE_IN(N), int, int, FACE_OUT(N), int, int, MPI_Comm, MPI_Status *) \
    FACE_CALL(Sendrecv_replace##c, a2, FACE_OUT(N), int, int, int, int, MPI_Comm, MPI_Status *) \
    FACE_CALL(Ibcast##c, a2, FACE_OUT(N), int, MPI_Comm, MPI_Request *) \
    FACE_PAIR(Gather, Igather, c, FACE_IN(N), FACE_OUT(N), int) \
    FACE_PAIR(Gatherv, Igatherv, c, FACE_IN(N), FACE_OUT_V(N, P), int) \
    FACE_PAIR(Scatter, Iscatter, c, FACE_IN(N), FACE_OUT(N), int) \
    FACE_PAIR(Scatterv, Iscatterv, c, FACE_IN_V(N, P), FACE_OUT(N), int) \
    FACE_PAIR(Allgather, Iallgather, c, FACE_IN(N), FACE_OUT(N)) \
    FACE_PAIR(Allgatherv, Iallgatherv, c, FACE_IN(N), FACE_OUT_V(N, P)) \
    FACE_PAIR(Alltoall, Ialltoall, c, FACE_IN(N), FACE_OUT(N)) \
    FACE_PAIR(Alltoallv, Ialltoallv, c, FACE_IN_V(N, P), FACE_OUT_V(N, P)) \
    FACE_PAIR(Alltoallw, Ialltoallw, c, FACE_IN_V(N, P) const *, FACE_OUT_V(N, P) const *) \
    FACE_PAIR(Neighbor_allgather, Ineighbor_allgather, c, FACE_IN(N), FACE_OUT(N)) \
    FACE_PAIR(Neighbor_allgatherv, Ineighbor_allgatherv, c, FACE_IN(N), FACE_OUT_V(N, P)) \
    FACE_PAIR(Neighbor_alltoall, Ineighbor_alltoall, c, FACE_IN(N), FACE_OUT(N)) \
    FACE_PAIR(Neighbor_alltoallv, Ineighbor_alltoallv, c, FACE_IN_V(N, P), FACE_OUT_V(N, P)) \
    FACE_PAIR(Neighbor_alltoallw, Ineighbor_alltoallw, c, FACE_IN_V(N, MPI_Aint) const *, \
              FACE_OUT_V(N, MPI_Aint) const *) \
    FACE_PAIR(Reduce, Ireduce, c, const void *, FACE_OUT(N), MPI_Op, int) \
    FACE_PAIR(Allreduce, Iallreduce, c, const void *, FACE_OUT(N), MPI_Op) \
    FACE_PAIR(Scan, Iscan, c, const void *, FACE_OUT(N), MPI_Op) \
    FACE_PAIR(Exscan, Iexscan, c, const void *, FACE_OUT(N), MPI_Op) \
    FACE_PAIR(Reduce_scatter, Ireduce_scatter, c, const void *, FACE_OUT(const N *), MPI_Op) \
    FACE_PAIR(Reduce_scatter_block, Ireduce_scatter_block, c, const void *, FACE_OUT(N), MPI_Op) \
    FACE_REMOTE(Put, Rput, c, FACE_IN(N), FACE_TARGET(N)) \
    FACE_REMOTE(Accumulate, Raccumulate, c, FACE_IN(N), FACE_TARGET(N), MPI_Op) \
    FACE_REMOTE(Get_accumulate, Rget_accumulate, c, FACE_IN(N), FACE_OUT(N), FACE_TARGET(N), MPI_Op)

#define FACE_EXCHANGES(c, N) \
    FACE_CALL(Isendrecv##c, a2, FACE_IN(N), int, int, FACE_OUT(N), int, int, MPI_Comm, MPI_Request *) \
    FACE_CALL(Isendrecv_replace##c, a2, FACE_OUT(N), int, int, int, int, MPI_Comm, MPI_Request *)
/* NOLINTEND(bugprone-macro-parentheses) */

#if MPI_VERSION >= 4
#define FACE_OF_MPI_4 \
    FACE_COUNTED(_c, MPI_Count, MPI_Aint) FACE_EXCHANGES(, int) FACE_EXCHANGES(_c, MPI_Count)
#elif OMPI_MAJOR_VERSION >= 5
#define FACE_OF_MPI_4 FACE_EXCHANGES(, int)
#else
#define FACE_OF_MPI_4
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define FACE_PARTITIONED \
    FACE_CALL(Pready, MPI_COMM_NULL, int, MPI_Request) \
    FACE_CALL(Pready_range, MPI_COMM_NULL, int, int, MPI_Request) \
    FACE_CALL(Pready_list, MPI_COMM_NULL, int, int *, MPI_Request)
#else
#define FACE_PARTITIONED
#endif

#define FACE_COMMUNICATION \
    FACE_COUNTED(, int, int) FACE_OF_MPI_4 FACE_PARTITIONED \
    FACE_CALL(Ibarrier, a2, MPI_Comm, MPI_Request *) \
    FACE_CALL(Start, MPI_COMM_NULL, MPI_Request *) \
    FACE_CALL(Startall, MPI_COMM_NULL, int, MPI_Request *) \
    FACE_CALL(Fetch_and_op, MPI_COMM_NULL, const void *, void *, MPI_Datatype, int, MPI_Aint, MPI_Op, MPI_Win) \
    FACE_CALL(Compare_and_swap, MPI_COMM_NULL, const void *, const void *, void *, MPI_Datatype, int, MPI_Aint, MPI_Win) \
    FACE_CALL(Win_fence, MPI_COMM_NULL, int, MPI_Win) \
    FACE_CALL(Win_post, MPI_COMM_NULL, MPI_Group, int, MPI_Win) \
    FACE_CALL(Win_complete, MPI_COMM_NULL, MPI_Win) \
    FACE_CALL(Win_unlock, MPI_COMM_NULL, int, MPI_Win) \
    FACE_CALL(Win_unlock_all, MPI_COMM_NULL, MPI_Win) \
    FACE_CALL(Win_sync, MPI_COMM_NULL, MPI_Win)
/* clang-format on */

#endif
