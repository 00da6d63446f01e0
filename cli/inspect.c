#include "commands.h"

static void show_contents(Value package, bool each_file) {
    Value counts = cudnnctl_member(package, "counts");
    print(_("cuDNN    %s for %s%s\n"), text_of(package, "cudnn"), text_of(package, "platform"),
          text_is(package, "cudnn_basis", "name") ? _(" (as its name says; the files tell only the major)") : "");
    if (text_or(package, "runs_on", NULL)) {
        print(_("CUDA     built for %s%s\n"), text_of(package, "runs_on"),
              text_is(package, "cuda_basis", "name") ? _(" (as its name says; the files do not tell)") : "");
    } else {
        print(_("CUDA     unknown: neither the files nor the name tell\n"));
    }
    print(_("Files    %lld libraries, %lld headers, %lld import libraries; the libraries are in %s\n"),
          (long long)cudnnctl_number(cudnnctl_member(counts, "libraries")),
          (long long)cudnnctl_number(cudnnctl_member(counts, "headers")),
          (long long)cudnnctl_number(cudnnctl_member(counts, "import_libraries")),
          text_is(package, "folder", "") ? _("the top folder") : text_of(package, "folder"));
    EACH_ITEM (file, each_file ? package : NULL, "files") {
        print("         %8s  %s\n", size_of(file, "size").text, text_of(file, "path"));
    }
}

static void show_computer(Value computer) {
    if (!flag_of(computer, "platform_fits")) {
        print_to(STREAM_OUT, CAUTION, _("Here     not for this computer, which is %s\n"),
                 text_of(computer, "platform"));
        return;
    }
    const char *driver =
        flag_of(computer, "driver_fits") ? _("the driver is new enough") : _("the driver is too old for it");
    print(_("Here     the right system; %s\n"),
          cudnnctl_member(computer, "driver_fits") ? driver : _("no driver to check it against"));
    EACH_ITEM (toolkit, computer, "toolkits") {
        const char *fit = text_is(toolkit, "fit", "tested") ? _("fits") : _("should work");
        if (text_is(toolkit, "fit", "no")) {
            fit = _("does not fit");
        }
        if (text_is(toolkit, "fit", "unknown")) {
            fit = _("cannot tell");
        }
        print(_("         CUDA %s at %s: %s\n"), text_of(toolkit, "version"), text_of(toolkit, "path"), fit);
    }
}

void show_inspect(Value result, Style style) {
    print(_("Source   %s (%s"), text_of(result, "path"), text_of(result, "format"));
    if (cudnnctl_member(result, "size")) {
        print(", %s", size_of(result, "size").text);
    }
    print(")\n");
    if (!count_of(result, "variants")) {
        show_contents(result, style.verbose);
    }
    EACH_ITEM (variant, result, "variants") {
        show_contents(variant, style.verbose);
    }
    if (text_or(result, "sha256", NULL)) {
        print("SHA-256  %s\n", text_of(result, "sha256"));
    }
    print_to(STREAM_OUT, text_is(result, "verdict", "nvidia") ? GOOD : CAUTION, _("Origin   %s\n"),
             text_of(result, "verdict_text"));
    const char *heading = _("Name    ");
    EACH_ITEM (field, result, "name_fields") {
        print("%s %-14s %s\n", heading, text_of(field, "text"), text_of(field, "meaning"));
        heading = "        ";
    }
    show_computer(cudnnctl_member(result, "this_computer"));
    EACH_ITEM (sentence, result, "disagreements") {
        print_to(STREAM_OUT, CAUTION, _("warning: %s\n"), cudnnctl_text(sentence));
    }
}
