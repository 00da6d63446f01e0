#include "project/link_check.h"

#include "core/base/unicode.h"
#include "core/os/child_report.h"
#include "core/os/files.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "diagnosis/survey/toolkits.h"
#include "project/build_search.h"

enum { COMPILER_SECONDS = 120, LONGEST_COMPLAINT = 600 };

static const char source_text[] = "#include <cudnn.h>\n#include <stdio.h>\n"
                                  "int main(void) {\n"
                                  "    printf(\"header %d.%d.%d library %lu\\n\", CUDNN_MAJOR, CUDNN_MINOR, "
                                  "CUDNN_PATCHLEVEL, (unsigned long)cudnnGetVersion());\n"
                                  "    return 0;\n}\n";

static const char *find_compiler(Machine *machine) {
    Context *ctx = machine->ctx;
    const char *named = machine_variable(machine, "CC");
    if (named && path_is_absolute(named) && machine_is_file(machine, named)) {
        return named;
    }

    StringList names = str_list(ctx, named);
    list_add_all(ctx, &names, str_split(ctx, machine->windows_folder ? "cl gcc clang" : "cc gcc clang", " "));
    EACH (const char, name, names) {
        const char *compiler = program_on_path(machine, name);
        if (compiler) {
            return compiler;
        }
    }
    return NULL;
}

static StringList compiler_arguments(Context *ctx, const char *compiler, const BuildSettings *settings,
                                     const char *source, const char *program) {
    StringList arguments = str_list(ctx, compiler);
    EACH (const char, folder, build_include_folders(ctx, settings)) {
        list_add(ctx, &arguments, str_format(ctx, "-I%s", folder));
    }
    list_add(ctx, &arguments, source);
    list_add(ctx, &arguments, settings->library);

    if (str_match(path_name(compiler), "cl.exe|clang-cl.exe")) {
        list_add(ctx, &arguments, "-nologo");
        list_add(ctx, &arguments, str_format(ctx, "-Fo%s.obj", program));
        list_add(ctx, &arguments, str_format(ctx, "-Fe%s", program));
    } else {
        list_add(ctx, &arguments, "-o");
        list_add(ctx, &arguments, program);
    }
    return arguments;
}

// Why the command did not end well, or NULL.
static const char *complaint_of(Context *ctx, const Command *command, ChildResult *result) {
    ChildReport child;
    if (!child_listen(ctx, command, &child)) {
        return child.obstacle;
    }
    *result = child.result;
    if (result->ending == CHILD_EXITED && !result->status) {
        return NULL;
    }

    const char *output = str_trim(ctx, decode_text(ctx, bytes_of(result->output)));
    if (*output) {
        return utf8_repair(ctx, str_format(ctx, "%.*s", LONGEST_COMPLAINT, output));
    }
    return str_format(ctx, _("it ended with status 0x%X"), (unsigned)result->status);
}

// "NAME=value", with the runtime folders first.
static const char *search_path_for(Machine *machine, const BuildSettings *settings) {
    Context *ctx = machine->ctx;
    const char *variable = library_variable(settings->system);
    StringList folders = build_runtime_folders(ctx, settings);
    list_add(ctx, &folders, machine_variable(machine, variable));
    return str_format(ctx, "%s=%s", variable, str_join(ctx, folders, entry_separator(settings->system)));
}

static Conclusion compare_versions(Context *ctx, const char *compiler, const char *output) {
    Version header = version_parse(str_after(output, "header "));
    Version library = version_from_cudnn_number((uint64_t)version_parse(str_after(output, " library ")).part[0]);
    const char *message = str_format(ctx, _("%s builds a program that runs; the headers are %s and the library is %s"),
                                     path_name(compiler), str_or(version_text(ctx, header), _("unknown")),
                                     str_or(version_text(ctx, library), _("unknown")));
    return (Conclusion){version_agrees(header, library) ? GRADE_PASSED : GRADE_FAILED, message};
}

static Conclusion build_and_run(Machine *machine, const BuildSettings *settings, const char *compiler,
                                const char *source) {
    Context *ctx = machine->ctx;
    const char *program = path_join(ctx, path_parent(ctx, source), "check.exe");
    Command command = {.arguments = compiler_arguments(ctx, compiler, settings, source, program),
                       .variables = str_list(ctx, search_path_for(machine, settings)),
                       .time_limit = child_time_limit(ctx, COMPILER_SECONDS)};
    ChildResult result = {0};
    const char *complaint = complaint_of(ctx, &command, &result);
    if (complaint) {
        return (Conclusion){GRADE_FAILED, str_format(ctx, _("%s cannot build against %s: %s"), path_name(compiler),
                                                     settings->library, complaint)};
    }

    command.arguments = str_list(ctx, program);
    complaint = complaint_of(ctx, &command, &result);
    if (complaint) {
        return (Conclusion){GRADE_FAILED, str_format(ctx, _("the program was built, but does not run: %s"), complaint)};
    }
    return compare_versions(ctx, compiler, result.output);
}

Conclusion check_link(Operation *op, const char *loaded) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    BuildSettings settings;
    if (!find_build_settings(op, loaded, &settings)) {
        // The error with which `flags` would end is this layer's result.
        Error error = ctx_take_error(ctx);
        return (Conclusion){GRADE_FAILED, str_format(ctx, "%s; %s", error.message, error.hint)};
    }

    const char *compiler = find_compiler(machine);
    if (!compiler && machine->windows_folder) {
        return (Conclusion){GRADE_SKIPPED, _("no C compiler is on PATH; use Visual Studio's x64 Native Tools prompt")};
    }
    if (!compiler) {
        return (Conclusion){GRADE_SKIPPED, _("no C compiler is on PATH; install gcc, or set CC")};
    }

    const char *scratch = make_scratch_folder(ctx, os_temp_folder(ctx));
    const char *source = path_join(ctx, scratch, "check.c");
    if (!scratch || !write_new_file(ctx, source, bytes_of(source_text), MODE_DATA)) {
        return (Conclusion){GRADE_SKIPPED, ctx_take_error(ctx).message};
    }
    return build_and_run(machine, &settings, compiler, source);
}
