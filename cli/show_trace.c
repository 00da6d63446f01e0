// What trace prints: doctor's report, and then its own repairs.
#include "sections.h"

static void show_outcome(Value result) {
    if (text_is(result, "outcome", "succeeded") && text_or(result, "search_folder", NULL)) {
        print_to(STREAM_OUT, CAUTION,
                 _("After the repairs, the command reported success, but only with %s on its search path. You "
                   "have to start it that way too; the note below has the line.\n"),
                 text_of(result, "search_folder"));
    } else if (text_is(result, "outcome", "succeeded")) {
        print_to(STREAM_OUT, GOOD,
                 _("After the repairs, the command reported success, and it got the libraries that it needs.\n"));
        if (count_of(cudnnctl_member(result, "observed"), "programs") > 1) {
            print(_("A launcher can report success when its program has failed, so check the program's own output.\n"));
        }
    } else if (text_is(result, "outcome", "no-further")) {
        print(_("The last repair did not get the command any further.\n"));
    } else if (text_is(result, "outcome", "other-target")) {
        print(
            _("The problem that remains is in another environment or program. Run this command again to repair it.\n"));
    } else if (text_is(result, "outcome", "no-repair")) {
        print(_("The problem that remains is one that `trace --fix` cannot repair.\n"));
    } else if (text_is(result, "outcome", "not-run") && flag_of(result, "changed")) {
        print(_("The command has not been run since the last repair, so the report above is from before it.\n"));
    }
}

static void show_repairs(Value result, Style style) {
    if (count_of(result, "repairs")) {
        print("\n");
    }
    EACH_ITEM (repair, result, "repairs") {
        print("- %s\n", cudnnctl_text(repair));
    }

    if (count_of(result, "repairs")) {
        show_downloads(result);
        show_steps(STREAM_OUT, result, style.verbose);
        show_ending(result);
    }
    show_outcome(result);
}

// An error finding says more than the output can.
static void show_output_causes(Value result, Style style) {
    if (!count_of(result, "causes") || (has_error(result) && !style.verbose)) {
        return;
    }

    print("\n");
    print(_("From the command's output:\n"));
    EACH_ITEM (status, result, "statuses") {
        print(_("The status number means %s.\n"), cudnnctl_text(status));
    }
    show_causes(result, style);
}

void show_trace(Value result, Style style) {
    print("\n");
    show_doctor(result, style);
    show_output_causes(result, style);
    show_repairs(result, style);

    if (text_or(result, "snapshot", NULL)) {
        print(_("Wrote %s, with user and computer names replaced. Anyone can read the report from it with: cudnnctl "
                "doctor --from FILE\n"),
              text_of(result, "snapshot"));
    }
}
