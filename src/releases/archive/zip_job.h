// Unpacking one entry of a zip, on any thread.
#ifndef RELEASES_ARCHIVE_ZIP_JOB_H
#define RELEASES_ARCHIVE_ZIP_JOB_H

#include "core/os/jobs.h"
#include "core/os/sink.h"
#include "releases/archive/zip_directory.h"

// The job checks the entry's size and CRC. With no `sink`, that is all it does.
Job *zip_job(Context *ctx, const char *archive, const ZipEntry *zip, Sink *sink);

#endif
