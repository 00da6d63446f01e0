#include "commands/install_version.h"

#include "core/catalog/releases.h"
#include "core/os/system.h"
#include "diagnosis/report.h"
#include "places/apply.h"
#include "places/choose_place.h"
#include "places/place.h"
#include "releases/acquire.h"
#include "releases/intake.h"
#include "releases/sources.h"
#include "releases/store/store.h"

enum { USUAL_CUDA = 12 };

static BuildId offer_build(const Offer *offer) {
    return (BuildId){.cudnn = offer->version, .cuda = offer->cuda, .platform = offer->platform};
}

// With nothing to say which CUDA: the one that is installed, else the usual one, as far as the driver runs it.
static Version guess_cuda(Machine *machine, const Driver *driver, List offers) {
    Context *ctx = machine->ctx;
    List wishes = list_of(ctx, toolkit_at(machine, machine_variable(machine, "CUDA_PATH")));
    list_add(ctx, &wishes, list_last(survey_toolkits(machine)));
    Version best = {0};
    EACH (const Toolkit, toolkit, wishes) {
        EACH (const Offer, offer, offers) {
            if (toolkit->version.count &&
                release_fit(ctx, offer->version, offer->cuda, version_cut(toolkit->version, 2)) != FIT_NO) {
                return version_cut(toolkit->version, 2);
            }
        }
    }
    EACH (const Offer, offer, offers) {
        bool runs = version_compare(cuda_series(offer->cuda), driver->cuda_ceiling) <= 0;
        bool nearer = offer->cuda.part[0] <= USUAL_CUDA
                          ? version_compare(offer->cuda, best) > 0 || best.part[0] > USUAL_CUDA
                          : version_compare(offer->cuda, best) < 0;
        best = runs && (nearer || !best.count) ? offer->cuda : best;
    }
    return best;
}

static const Offer *choose_offer(Operation *op, Machine *machine, const Network *network, List offers, CudnnNeed need,
                                 List stored) {
    Context *ctx = op->ctx;
    Driver driver = survey_driver(machine);
    bool guessed = !need.cuda.count;
    const Offer *any = network->offline ? best_offer(network, offers, &need, stored) : NULL;
    need.cuda = guessed ? guess_cuda(machine, &driver, any ? list_of(ctx, any) : offers) : need.cuda;
    const Offer *regardless = best_offer(network, offers, &need, stored);
    EACH (const Gpu, gpu, driver.gpus) {
        list_add(ctx, &need.capabilities, &gpu->capability);
    }
    const Offer *offer = best_offer(network, offers, &need, stored);
    if (regardless && (!offer || version_compare(offer->version, regardless->version) < 0)) {
        add_note(op,
                 str_format(ctx, _("cuDNN %s does not run on this computer's GPU%s"),
                            version_text(ctx, regardless->version),
                            offer ? _(", so an older one was chosen") : _("; `cudnnctl match` names one that does")));
    }
    offer = offer ? offer : regardless;
    if (offer && guessed) {
        add_note(op, str_format(ctx, _("this is the build for CUDA %s; --cuda N chooses another"),
                                version_text(ctx, offer->cuda)));
    }
    return offer;
}

static bool fail_no_offer(Operation *op, const Network *network, const char *wanted, Version cuda, Platform platform) {
    Context *ctx = op->ctx;
    return fail(
        ctx, network->offline ? ERR_OFFLINE : ERR_NOT_AVAILABLE,
        network->offline ? _("leave out --offline, or give cudnnctl an archive that you have")
                         : _("`cudnnctl list --available` shows the versions; --source tries NVIDIA or pip's index"),
        _("there is no cuDNN %s%s%s for %s%s"), wanted, cuda.count ? _(" for CUDA ") : "",
        str_or(version_text(ctx, cuda), ""), platform_name(platform), network->offline ? _(" in the cache") : "");
}

static bool end_dry_run(Operation *op, BuildId build, const char *sha256, const Survey *survey) {
    put(op->result, "release", describe_download(op->ctx, build, sha256));
    put(op->result, "target", survey ? describe_target(op->ctx, survey->target) : json_null());
    put_array(op->result, "steps");
    return true;
}

static bool install_cuda(Operation *op, const Home *home, Network *network, Supplier supplier, Version version,
                         const Survey *survey) {
    Context *ctx = op->ctx;
    bool for_building = option(op, "dev") != NULL;
    CudaOrder order = whole_cuda_order(ctx, version, survey ? survey->target->platform : os_platform(), for_building);
    BuildId build = {.is_cuda = true, .cuda = version, .platform = order.platform};
    if (for_building && supplier == FROM_INDEX) {
        return fail(ctx, ERR_USAGE, _("leave out --source"),
                    _("--dev needs NVIDIA's archives: the wheels have no whole compiler"));
    }
    if ((survey && !placement_check(ctx, survey, build, false)) ||
        !fetch_require(ctx, cuda_offers(network, supplier, &order))) {
        return false;
    }
    EACH (const Offer, offer, order.offers) {
        put_download(op, network, offer);
    }
    build.cuda = order.version;
    if (option(op, "dry-run")) {
        return end_dry_run(op, build, NULL, survey);
    }
    const Release *release;
    return fetch_require(ctx, acquire_cuda(op, home, network, &order, for_building, &release)) &&
           store_and_place(op, home, release, survey,
                           str_format(ctx, "cudnnctl install cuda@%s", version_text(ctx, version)));
}

// "latest" for a framework is the latest of its major.
static CudnnNeed need_of(const Survey *survey, Version version, Version cuda) {
    CudnnNeed need = {.major = version, .cuda = cuda, .wants_newest = true};
    EACH (const Framework, framework, survey && !version.count ? survey->frameworks : (List){0}) {
        need.major = need.major.count || framework->own_cudnn ? need.major : version_cut(framework->cudnn, 1);
    }
    if (survey && !cuda.count) {
        need.cuda = placement_cuda(survey, need.major.part[0]);
    }
    return need;
}

static const Target *place_for_download(Operation *op, const Network *network, List places, Version version,
                                        Version cuda) {
    List builds = {0};
    EACH (const Offer, offer, known_cudnn_offers(network, FROM_NVIDIA, os_platform())) {
        if (!version_conflicts(offer->version, version) && !version_conflicts(cuda_series(cuda), offer->cuda)) {
            BuildId *build = NEW(op->ctx, BuildId);
            *build = offer_build(offer);
            list_add(op->ctx, &builds, build);
        }
    }
    return choose_place(op, places, builds);
}

bool install_version(Operation *op, const Home *home, const char *wanted, Version cuda, List places) {
    Context *ctx = op->ctx;
    Machine *machine = operation_machine(op);
    bool is_cuda;
    Version version = wanted_version(ctx, wanted, &is_cuda);
    Network *network = operation_network(op, home, list_at(places, 0));
    Suppliers suppliers;
    const Target *target = place_for_download(op, network, places, version, cuda);
    const Survey *survey = target ? survey_take(machine, target, false) : NULL;
    if ((places.count && !target) || !read_suppliers(op, network, FROM_NVIDIA, &suppliers) || !open_home(op, home)) {
        return false;
    }
    Supplier supplier = option(op, "source") ? suppliers.order[0] : FROM_NVIDIA;
    if (is_cuda) {
        return install_cuda(op, home, network, supplier, version, survey);
    }
    Platform platform = target ? target->platform : os_platform();
    CudnnNeed need = need_of(survey, version, cuda);
    List offers = {0};
    Fetch listed = cudnn_offers(network, supplier, need.major, need.cuda, platform, &offers);
    const Offer *offer = listed.status == FETCH_FOUND
                             ? choose_offer(op, machine, network, offers, need, store_releases(ctx, home->store))
                             : NULL;
    if (!offer && str_match(wanted, "1#|1#.*")) {

        return fail(ctx, ERR_NOT_AVAILABLE, str_format(ctx, _("for CUDA itself: cudnnctl install cuda@%s"), wanted),
                    _("no cuDNN %s was found; that looks like a version of CUDA"), wanted);
    }
    if (!offer) {
        return fetch_require(ctx, listed) && fail_no_offer(op, network, wanted, need.cuda, platform);
    }
    Offer chosen = *offer;
    if (!read_given_hash(op, &chosen.sha256) ||
        (survey && !placement_check(ctx, survey, offer_build(offer), option(op, "replace-bundled") != NULL))) {
        return false;
    }
    chosen.size = chosen.sha256 ? 0 : offer->size;
    chosen.sha256 = str_or(chosen.sha256, offer->sha256);
    put_download(op, network, &chosen);
    if (option(op, "dry-run")) {
        return end_dry_run(op, offer_build(offer), offer->sha256, survey);
    }
    const Release *release;
    if (!fetch_require(ctx, acquire_cudnn(op, home, network, &chosen, &release))) {
        return false;
    }
    target = release && !target ? suggest_place(op, machine, release) : target;
    survey = target && !survey ? survey_take(machine, target, false) : survey;
    return release && store_and_place(op, home, release, survey,
                                      str_format(ctx, "cudnnctl install %s --cuda %s",
                                                 version_text(ctx, offer->version), version_text(ctx, offer->cuda)));
}
