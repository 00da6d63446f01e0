#include "releases/intake.h"

#include "releases/download/offer.h"

#include <string.h>

// As certutil, Get-FileHash, sha256sum and pip print it.
bool read_given_hash(Operation *op, const char **hash) {
    Context *ctx = op->ctx;
    const char *text = str_lower(ctx, option(op, "sha256"));
    *hash = NULL;
    if (!text) {
        return true;
    }
    if (str_match(text, "sha256:*|sha256=*")) {
        text += strlen("sha256:");
    }
    *hash = str_join(ctx, str_split(ctx, text, " \t\r\n"), "");
    return is_sha256(*hash) || fail(ctx, ERR_USAGE, _("give the 64 hexadecimal digits of the archive's SHA-256"),
                                    _("\"%s\" is not a SHA-256"), option(op, "sha256"));
}

bool intake_open(Operation *op, Intake *intake) {
    const char *given;
    const char *argument =
        required_argument(op, _("the archive is missing"), "inspect cudnn-windows-x86_64-9.5.0.50_cuda12-archive.zip");
    return argument && read_given_hash(op, &given) && intake_read(op, typed_path(op, argument), given, intake);
}

bool intake_read(Operation *op, const char *path, const char *given, Intake *intake) {
    Context *ctx = op->ctx;
    *intake = (Intake){.given = given, .stamp = os_file_stamp(ctx, path), .claims = name_claims(ctx, path_name(path))};
    put_text(op->result, "path", path);
    if (!source_open(ctx, path, &intake->source)) {
        return false;
    }
    intake->source.hash = NEW(ctx, SourceHash);
    if (!source_check(ctx, &intake->source)) {
        return false;
    }
    put_text(op->result, "format", format_name(intake->source.format));
    return !given || intake->source.volumes.count ||
           fail(ctx, ERR_USAGE, _("leave out --sha256"), _("\"%s\" is a folder, which has no SHA-256"), path);
}

static bool judge_hash(Operation *op, Intake *intake) {
    Context *ctx = op->ctx;
    const char *path = intake->source.path;
    if (!origin_find(ctx, &intake->source, &intake->origin)) {
        return false;
    }
    // The hash and the entries are read apart, and have to be of the same bytes.
    if (intake->origin.sha256 && intake->stamp && !str_equal(intake->stamp, os_file_stamp(ctx, path))) {
        return fail(ctx, ERR_CHANGED_SINCE, _("let its download or copying finish, then run the command again"),
                    _("\"%s\" changed while cudnnctl was working"), path);
    }
    put_text(op->result, "sha256", intake->origin.sha256);
    put_text(op->result, "verdict", verdict_name(intake->origin.verdict));
    put_text(op->result, "verdict_text", origin_sentence(ctx, &intake->source, &intake->origin));
    put_text(op->result, "official_name", cell(intake->origin.official, "file"));
    intake->vouched_for = str_equal(intake->given, intake->origin.sha256);
    return !intake->given || intake->vouched_for ||
           fail(ctx, ERR_HASH_MISMATCH, _("download the archive again, or check the hash that you gave"),
                _("the SHA-256 of \"%s\" is %s, not %s"), path, intake->origin.sha256, intake->given);
}

bool intake_check_origin(Operation *op, const Intake *intake) {
    Context *ctx = op->ctx;
    return intake->origin.verdict != VERDICT_DIFFERS || intake->vouched_for ||
           fail(ctx, ERR_HASH_DIFFERS,
                str_format(ctx, _("download it from NVIDIA again; if you trust this copy, add: --sha256 %s"),
                           intake->origin.sha256),
                _("the SHA-256 hash of \"%s\" %s"), intake->source.path,
                origin_sentence(ctx, &intake->source, &intake->origin));
}

bool intake_find_stored(Operation *op, Intake *intake, const char *store) {
    Context *ctx = op->ctx;
    EACH (const Release, stored, store_releases(ctx, store)) {
        // Hashing first would slow a new archive down, so it is done only for one of a stored size.
        if (!intake->source.size || stored->source.size != intake->source.size) {
            continue;
        }
        if (!judge_hash(op, intake) || !intake_check_origin(op, intake)) {
            return false;
        }
        if (str_equal(stored->source.sha256, intake->origin.sha256) && release_is_whole(ctx, stored, BY_STAMP)) {
            Package *package = NEW(ctx, Package);
            *package = (Package){.build = stored->build, .files = stored->files};
            intake->packages = list_of(ctx, package);
        }
    }
    return true;
}

bool intake_unpack(Operation *op, Intake *intake, const char *scratch, bool to_install) {
    Context *ctx = op->ctx;
    if (!scratch) {
        return false;
    }
    bool unpacked = source_unpack(ctx, &intake->source, scratch);
    Error fault = ctx_take_error(ctx);
    if (!judge_hash(op, intake) || (to_install && !intake_check_origin(op, intake))) {
        return false;
    }
    ctx->error = fault;
    if (!unpacked) {
        return false;
    }
    intake->packages = packages_find(ctx, intake->source.members);
    NameClaims official = origin_claims(&intake->origin);
    EACH (Package, package, intake->packages) {
        if (intake->origin.verdict == VERDICT_NVIDIA) {
            package_refine(ctx, package, &official, "hash");
        }
        // The folders inside carry NVIDIA's naming even when the file has been renamed.
        EACH (const char, folder, str_split(ctx, package->folder, "/")) {
            NameClaims inner = name_claims(
                ctx, str_match(folder, "##.#") ? str_format(ctx, "cuda%d", version_parse(folder).part[0]) : folder);
            package_refine(ctx, package, &inner, "name");
        }
        package_refine(ctx, package, &intake->claims, "name");
    }
    return intake->packages.count ||
           fail(ctx, ERR_NO_CUDNN_INSIDE,
                _("check that this is the cuDNN download, not CUDA's, the samples or the source"),
                _("\"%s\" holds no cuDNN libraries"), intake->source.path);
}

bool intake_accept_origin(Operation *op, const Intake *intake, const Package *package) {
    Context *ctx = op->ctx;
    json_t *warnings = put(op->result, "warnings", json_texts(package_disagreements(ctx, package, &intake->claims)));
    if (intake->origin.verdict == VERDICT_NVIDIA || intake->vouched_for) {
        return true;
    }
    const char *warning = str_format(ctx, _("\"%s\" has %s"), path_name(intake->source.path),
                                     origin_sentence(ctx, &intake->source, &intake->origin));
    json_t *question = new_question(op, _("Its code will run inside your programs. Install it?"));
    json_array_append_new(put_array(question, "notes"), json_text(warning));
    if (!option(op, "dry-run") &&
        !confirm(op, question, (Error){ERR_HASH_UNKNOWN, warning, _("if you trust where it came from, add --yes")})) {
        return false;
    }
    json_array_append_new(warnings, json_text(warning));
    return true;
}

Draft intake_draft(const Intake *intake, const Package *package) {
    Provenance source = {.name = path_name(intake->source.path),
                         .path = intake->source.path,
                         .sha256 = intake->origin.sha256,
                         .size = intake->packages.count == 1 ? intake->source.size : 0,
                         .verdict = verdict_name(intake->origin.verdict)};
    return (Draft){.build = package->build, .files = package->files, .source = source};
}

bool intake_check_package(Operation *op, const Intake *intake, const Package *package) {
    const Error *fault = &package->fault;
    return !fault->code || fail(op->ctx, fault->code, fault->hint, _("\"%s\" is not a usable cuDNN: %s"),
                                intake->source.path, fault->message);
}
