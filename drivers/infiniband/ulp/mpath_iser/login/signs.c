// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a login shows of the target. Pure.
 *
 * Other targets declare themselves first, and then answer keys in the order of our offer.
 * LIO goes through a list of its own, which no setting changes.
 */
#include "login.h"

static const char *const lio_order[] = {
	"AuthMethod=", "HeaderDigest=", "DataDigest=", "MaxConnections=", "TargetAlias=",
	"TargetPortalGroupTag=", "InitialR2T=", "ImmediateData=", "MaxBurstLength=",
	"FirstBurstLength=", "DefaultTime2Wait=", "DefaultTime2Retain=", "MaxOutstandingR2T=",
	"DataPDUInOrder=", "DataSequenceInOrder=", "ErrorRecoveryLevel=", "RDMAExtensions=",
	"InitiatorRecvDataSegmentLength=", "TargetRecvDataSegmentLength=",
};

/*
 * ib_isert takes up an offer of remote invalidation if its adapter can. SCST always declines,
 * and tgt says nothing.
 */
unsigned int iser_accept_signs(const void *data, size_t len, bool keeps_keys)
{
	struct iser_cm_hdr declines = { ISERT_ZBVA_NOT_USED | ISERT_SEND_W_INV_NOT_USED };
	struct iser_cm_hdr invalidates = { ISERT_ZBVA_NOT_USED };

	if (len < sizeof(declines))
		return 0;
	if (!memcmp(data, &declines, sizeof(declines)))
		return MPATH_SIGN_ISER_ACCEPT;
	return keeps_keys || memcmp(data, &invalidates, sizeof(invalidates)) ?
	       0 : MPATH_SIGN_ISERT_ACCEPT;
}

/* Returns its place in the list, or -1. */
static int place_of(const char *pair)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(lio_order); i++)
		if (str_has_prefix(pair, lio_order[i]))
			return i;
	return -1;
}

static bool in_lio_order(const struct iser_text *text)
{
	const char *pair = NULL;
	int place, last = -1;

	while ((pair = iser_text_next(text, pair))) {
		place = place_of(pair);
		if (place >= 0 && place <= last)
			return false;
		last = max(last, place);
	}
	return true;
}

/* After an answer, that is. A connection that is added to a session gets no alias. */
static bool declares_late(const struct iser_login *login)
{
	const char *first = iser_text_next(&login->in, NULL);

	return iser_text_find(&login->in, "TargetPortalGroupTag") &&
	       (login->asks_about || iser_text_find(&login->in, "TargetAlias")) &&
	       place_of(first) >= 0 && place_of(first) < place_of("TargetAlias=");
}

/* A question that offers nothing has no answers to go by. If LIO accepts it, it proposes these. */
static bool proposes_segments(const struct iser_login *login)
{
	return login->asks_about && iser_text_find(&login->in, "TargetPortalGroupTag") &&
	       iser_text_find(&login->in, "InitiatorRecvDataSegmentLength") &&
	       iser_text_find(&login->in, "TargetRecvDataSegmentLength");
}

/* For each response's whole text, once it has been checked. */
void iser_signs_take(struct iser_login *login)
{
	const char *alias = iser_text_find(&login->in, "TargetAlias");
	unsigned int *signs = &login->params.signs;

	if (alias && !strcmp(alias, "LIO Target"))
		*signs |= MPATH_SIGN_LIO_ALIAS;
	if (declares_late(login) || proposes_segments(login))
		*signs |= MPATH_SIGN_LIO_KEYS;
	login->unlike_lio |= !in_lio_order(&login->in);
	if (login->unlike_lio)
		*signs &= ~MPATH_SIGN_LIO_KEYS;
}
