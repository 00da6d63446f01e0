#include "archive/input.h"

#include <lzma.h>
#include <zlib.h>

enum { BUFFER_SIZE = 256 * 1024, GZIP_WINDOW = 15 + 16, XZ_MEMORY_LIMIT = 1600 * 1024 * 1024 };

struct Input {
    Context *ctx;
    const Source *source;
    File *file;
    const char *file_path;
    uint64_t position;
    Bytes pending; // read, but not yet decompressed
    z_stream gzip;
    lzma_stream xz;
    bool ended;
    const char *damage;
    unsigned char packed[BUFFER_SIZE], plain[BUFFER_SIZE];
};

Input *input_open(Context *ctx, const Source *source) {
    Input *input = NEW(ctx, Input);
    input->ctx = ctx;
    input->source = source;
    if ((source->format == FORMAT_TAR_GZ && inflateInit2(&input->gzip, GZIP_WINDOW) != Z_OK) ||
        (source->format == FORMAT_TAR_XZ &&
         lzma_stream_decoder(&input->xz, XZ_MEMORY_LIMIT, LZMA_CONCATENATED) != LZMA_OK)) {
        longjmp(*ctx->out_of_memory, 1);
    }
    return input;
}

void input_close(Input *input) {
    os_close(input->file);
    inflateEnd(&input->gzip);
    lzma_end(&input->xz);
}

static bool read_packed(Input *input, Bytes *piece) {
    uint64_t offset = input->position;
    *piece = (Bytes){input->packed, 0};
    EACH (const char, volume, input->source->volumes) {
        uint64_t size = input->source->volumes.count == 1 ? input->source->size : os_stat(input->ctx, volume).size;
        if (offset >= size) {
            offset -= size;
            continue;
        }
        if (input->file_path != volume) {
            os_close(input->file);
            input->file = os_open(input->ctx, volume);
            input->file_path = volume;
        }
        if (!input->file || !os_read(input->file, offset, input->packed, BUFFER_SIZE, &piece->size)) {
            return false;
        }
        break;
    }
    input->position += piece->size;
    return true;
}

static size_t inflate_some(Input *input) {
    z_stream *stream = &input->gzip;
    stream->next_in = (unsigned char *)input->pending.data;
    stream->avail_in = (unsigned)input->pending.size;
    stream->next_out = input->plain;
    stream->avail_out = BUFFER_SIZE;
    bool between_members = stream->total_in == 0 && input->position > input->pending.size;
    if (between_members && bytes_u8(input->pending, 0) != 0x1F) {
        input->ended = true;
        return 0;
    }
    int status = inflate(stream, Z_NO_FLUSH);
    input->pending = (Bytes){stream->next_in, stream->avail_in};
    if (status == Z_STREAM_END) {
        inflateReset(stream);
    } else if (status != Z_OK) {
        input->damage = status == Z_BUF_ERROR ? "truncated gzip data" : "damaged gzip data";
    }
    return BUFFER_SIZE - stream->avail_out;
}

static size_t decode_some_xz(Input *input) {
    lzma_stream *stream = &input->xz;
    stream->next_in = input->pending.data;
    stream->avail_in = input->pending.size;
    stream->next_out = input->plain;
    stream->avail_out = BUFFER_SIZE;
    lzma_ret status = lzma_code(stream, input->pending.size ? LZMA_RUN : LZMA_FINISH);
    input->pending = (Bytes){stream->next_in, stream->avail_in};
    input->ended = status == LZMA_STREAM_END;
    if (status != LZMA_OK && !input->ended) {
        input->damage = status == LZMA_BUF_ERROR ? "truncated xz data" : "damaged xz data";
    }
    return BUFFER_SIZE - stream->avail_out;
}

static bool is_compressed_tar(const Input *input) {
    return input->source->format == FORMAT_TAR_GZ || input->source->format == FORMAT_TAR_XZ;
}

bool input_read(Input *input, Bytes *piece) {
    if (!is_compressed_tar(input)) {
        return read_packed(input, piece);
    }
    *piece = (Bytes){input->plain, 0};
    while (!piece->size && !input->ended && !input->damage) {
        if (!input->pending.size && !read_packed(input, &input->pending)) {
            return false;
        }
        piece->size = input->source->format == FORMAT_TAR_GZ ? inflate_some(input) : decode_some_xz(input);
    }
    return !input->damage;
}

bool input_drain(Input *input) {
    Bytes piece;
    for (uint64_t drained = 0; is_compressed_tar(input) && !input->ended; drained += piece.size) {
        if (drained > (uint64_t)1024 * BUFFER_SIZE) {
            input->damage = "far too much data after the last entry";
        }
        if (!input_read(input, &piece)) {
            return false;
        }
    }
    return true;
}

uint64_t input_position(const Input *input) {
    return input->position;
}

void input_seek(Input *input, uint64_t position) {
    input->position = position;
}

const char *input_damage(const Input *input) {
    return input->damage;
}
