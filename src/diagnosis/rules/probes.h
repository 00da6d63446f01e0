// Programs try many libraries that they can do without. Which of an observed run's failures are more than such probes?
#ifndef DIAGNOSIS_RULES_PROBES_H
#define DIAGNOSIS_RULES_PROBES_H

#include "diagnosis/rules/predict.h"

// What all versions and spellings of a library share: "cudnn_ops_" for C:\x\cudnn_ops64_9.dll.
const char *library_stem(Context *ctx, const char *name);
// Whether a program that asks for it, and goes on without it, does so without the GPU.
bool is_essential_library(Context *ctx, const char *name);
// The names that count against a process that seems to have succeeded. Many programs try CUDA's compilers and do
// without them, but one that speaks of them has missed them.
StringList compilers_among(Context *ctx, StringList names);
// Whether the output mentions the file's name, and that counts against the command.
bool is_blamed(const Observation *observation, const char *name);
// The same, for the call's subject or one of its files.
bool is_call_blamed(const Observation *observation, const SeenCall *call);

// `loads` are those of the process's own calls, in order, and `consumers` those that it loaded. Sets `replaced` on each
// whose failure is harmless.
void dismiss_probes(Machine *machine, const Observation *observation, ConsumerList consumers, LoadList loads);

#endif
