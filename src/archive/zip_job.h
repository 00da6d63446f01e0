// Unpacking one entry of a zip, on any thread.
#ifndef ARCHIVE_ZIP_JOB_H
#define ARCHIVE_ZIP_JOB_H

#include "archive/zip_directory.h"
#include "os/jobs.h"
#include "os/sink.h"

// The job checks the entry's size and CRC. With no `sink`, that is all it does.
Job *zip_job(Context *ctx, const char *archive, const ZipEntry *zip, Sink *sink);

#endif
