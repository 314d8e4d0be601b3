/* The tilings that tuning chooses between, and how a winner is named. They come from a `scope`,
 * which is the name of a variant or a family. */
#ifndef CLPOOL_TUNING_CANDIDATES_H
#define CLPOOL_TUNING_CANDIDATES_H

#include "select/select.h"
#include "tune/file.h"

#define MAX_CANDIDATES 16

typedef struct {
    const char *variant;
    int alternative;
    uint64_t signature; /* equal for tilings that come to the same program and launch */
    double cost;
} candidate_t;

/* The key of a layer's lines in a tuning file: a hash of the device, the binding, the layer less
 * its batch size, and the scope. */
hash_t tuning_key(const request_t *request, const char *scope);

/* Lists the untuned choice, then the likeliest of the others. Returns how many there are. */
int list_candidates(const request_t *request, const char *scope, const selection_t *untuned,
                    candidate_t candidates[MAX_CANDIDATES]);

/* Whether a stored winner is a tiling that this library offers for the request. */
bool winner_is_offered(const request_t *request, const char *scope, const winner_t *winner);

#endif
