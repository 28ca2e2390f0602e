/* SPDX-License-Identifier: GPL-2.0-only */
/* An rdma_cm listener that answers each empty message with another. */
#ifndef MPATH_ECHO_H
#define MPATH_ECHO_H

#include <rdma/ib_mpath.h>

#define ECHO_DEPTH	16
/* Logins and their answers begin with one byte. */
#define ECHO_HELLO	'h'
#define ECHO_WELCOME	'w'
#define ECHO_GO_AWAY	'g'

int echo_start(union ib_mpath_address *address);
void echo_stop(void);
unsigned int echo_sessions(void);
void echo_fall_silent(void);
void echo_hang_up(void);

int echo_post_receive(struct ib_qp *qp, struct ib_cqe *cqe);
int echo_post_send(struct ib_qp *qp, struct ib_cqe *cqe);

#endif /* MPATH_ECHO_H */
