// The inside of a request.
#ifndef OPERATION_REQUEST_H
#define OPERATION_REQUEST_H

#include "operation/operation.h"

#include <stdatomic.h>

// The keys whose values are for people, and follow the language.
#define SENTENCE_KEYS                                                                                                  \
    "message|hint|fix|symptom|notes|warnings|repairs|label|reason|reasons|summary|drift|ways_out|reports|constraints|" \
    "verdict_text|meaning|disagreements|runs_on|problem"

struct cudnnctl_request {
    json_t *options; // an array of values for each name
    cudnnctl_progress progress;
    cudnnctl_ask ask;
    void *user;
    atomic_bool interrupted;
    json_t *phrases; // NULL for English
};

#endif
