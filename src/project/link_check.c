#include "project/link_check.h"

#include "core/base/unicode.h"
#include "core/os/child_report.h"
#include "core/os/files.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "diagnosis/survey/toolkits.h"

enum { COMPILER_SECONDS = 120, LONGEST_COMPLAINT = 600 };

static const char source_text[] = "#include <cudnn.h>\n#include <stdio.h>\n"
                                  "int main(void) {\n"
                                  "    printf(\"header %d.%d.%d library %lu\\n\", CUDNN_MAJOR, CUDNN_MINOR, "
                                  "CUDNN_PATCHLEVEL, (unsigned long)cudnnGetVersion());\n"
                                  "    return 0;\n}\n";

static const char *find_compiler(Machine *machine) {
    Context *ctx = machine->ctx;
    const char *named = machine_variable(machine, "CC");
    const char *compiler = named && path_is_absolute(named) && machine_is_file(machine, named) ? named : NULL;
    EACH (const char, name,
          list_with(ctx, str_split(ctx, machine->windows_folder ? "cl gcc clang" : "cc gcc clang", " "), 0, named)) {
        compiler = compiler ? compiler : program_on_path(machine, name);
    }
    return compiler;
}

static List compiler_arguments(Context *ctx, const char *compiler, const BuildSettings *settings, const char *source,
                               const char *program) {
    List arguments = list_of(ctx, compiler);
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

// NULL when it ends well.
static const char *complaint_of(Context *ctx, const Command *command, ChildResult *result) {
    if (!os_run(ctx, command, result)) {
        return ctx_take_error(ctx).message;
    }
    const char *words = str_trim(ctx, decode_text(ctx, bytes_of(result->output)));
    if (result->ending == CHILD_EXITED && !result->status) {
        return NULL;
    }
    return *words ? utf8_repair(ctx, str_format(ctx, "%.*s", LONGEST_COMPLAINT, words))
                  : str_format(ctx, _("it ended with status 0x%X"), (unsigned)result->status);
}

LinkCheck check_link(Machine *machine, const BuildSettings *settings) {
    Context *ctx = machine->ctx;
    const char *compiler = find_compiler(machine);
    if (!compiler) {
        return (LinkCheck){.skipped = true,
                           .message = machine->windows_folder
                                          ? _("no C compiler is on PATH; use Visual Studio's x64 Native Tools prompt")
                                          : _("no C compiler is on PATH; install gcc, or set CC")};
    }
    const char *scratch = make_scratch_folder(ctx, os_temp_folder(ctx));
    const char *source = path_join(ctx, scratch, "check.c");
    const char *program = path_join(ctx, scratch, "check.exe");
    if (!scratch || !write_new_file(ctx, source, bytes_of(source_text), MODE_DATA)) {
        return (LinkCheck){.skipped = true, .message = ctx_take_error(ctx).message};
    }
    const char *variable = library_variable(settings->system);
    List folders = build_runtime_folders(ctx, settings);
    list_add(ctx, &folders, machine_variable(machine, variable));
    List variables =
        list_of(ctx, str_format(ctx, "%s=%s", variable, str_join(ctx, folders, entry_separator(settings->system))));
    int limit = child_time_limit(ctx, COMPILER_SECONDS);
    ChildResult result;
    const char *complaint =
        complaint_of(ctx,
                     &(Command){.arguments = compiler_arguments(ctx, compiler, settings, source, program),
                                .variables = variables,
                                .time_limit = limit},
                     &result);
    if (complaint) {
        return (LinkCheck){.message = str_format(ctx, _("%s cannot build against %s: %s"), path_name(compiler),
                                                 settings->library, complaint)};
    }
    complaint = complaint_of(
        ctx, &(Command){.arguments = list_of(ctx, program), .variables = variables, .time_limit = limit}, &result);
    if (complaint) {
        return (LinkCheck){.message = str_format(ctx, _("the program was built, but does not run: %s"), complaint)};
    }
    Version header = version_parse(str_after(result.output, "header "));
    Version library = version_from_cudnn_number((uint64_t)version_parse(str_after(result.output, " library ")).part[0]);
    return (LinkCheck){.passed = version_agrees(header, library),
                       .message =
                           str_format(ctx, _("%s builds a program that runs; the headers are %s and the library is %s"),
                                      path_name(compiler), str_or(version_text(ctx, header), _("unknown")),
                                      str_or(version_text(ctx, library), _("unknown")))};
}
