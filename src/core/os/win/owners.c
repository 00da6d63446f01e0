#include "core/os/owners.h"

#include "core/os/failure.h"
#include "core/os/file.h"
#include "core/os/folders.h"
#include "core/os/system.h"
#include "core/os/win/wide.h"

#include <sddl.h>

enum { APP_PACKAGE_AUTHORITY = 15 };
static const DWORD replacing = FILE_DELETE_CHILD | WRITE_DAC | WRITE_OWNER | GENERIC_ALL;
static const DWORD writing = FILE_WRITE_DATA | FILE_APPEND_DATA | GENERIC_WRITE;

static PSECURITY_DESCRIPTOR security_of(Context *ctx, const char *path) {
    const SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    const wchar_t *wide = widen_path(ctx, path);
    DWORD size = 0;
    GetFileSecurityW(wide, parts, NULL, 0, &size);
    PSECURITY_DESCRIPTOR descriptor = ctx_alloc(ctx, size + 1);
    return size && GetFileSecurityW(wide, parts, descriptor, size, &size) ? descriptor : NULL;
}

static PSID owner_in(PSECURITY_DESCRIPTOR descriptor) {
    PSID owner = NULL;
    BOOL defaulted;
    return descriptor && GetSecurityDescriptorOwner(descriptor, &owner, &defaulted) ? owner : NULL;
}

static PSID this_user(Context *ctx) {
    DWORD size = sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE;
    TOKEN_USER *user = ctx_alloc(ctx, size);
    HANDLE token;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token)) {
        return NULL;
    }
    bool known = GetTokenInformation(token, TokenUser, user, size, &size);
    CloseHandle(token);
    return known ? user->User.Sid : NULL;
}

// The owner of the Windows folder is TrustedInstaller. An app package's SID gives nobody more than their own rights.
static Writers classify(Context *ctx, PSID who, PSID owner) {
    if (IsWellKnownSid(who, WinBuiltinAdministratorsSid) || IsWellKnownSid(who, WinLocalSystemSid) ||
        IsWellKnownSid(who, WinCreatorOwnerSid) || IsWellKnownSid(who, WinCreatorOwnerRightsSid) ||
        GetSidIdentifierAuthority(who)->Value[5] == APP_PACKAGE_AUTHORITY) {
        return WRITERS_ADMINISTRATORS;
    }
    PSID installer = owner_in(security_of(ctx, os_windows_folder(ctx)));
    if (installer && EqualSid(who, installer)) {
        return WRITERS_ADMINISTRATORS;
    }
    PSID user = this_user(ctx);
    if (user && EqualSid(who, user)) {
        return WRITERS_THIS_USER;
    }
    return EqualSid(who, owner) ? WRITERS_ITS_OWNER : WRITERS_OTHERS;
}

Writers os_writers(Context *ctx, const char *path, bool above) {
    if (os_stat(ctx, path).kind == FILE_ABSENT) {
        return WRITERS_ADMINISTRATORS;
    }
    PSECURITY_DESCRIPTOR descriptor = security_of(ctx, path);
    PSID owner = owner_in(descriptor);
    PACL rules = NULL;
    BOOL present = FALSE;
    BOOL defaulted;
    if (!owner || !GetSecurityDescriptorDacl(descriptor, &present, &rules, &defaulted) || !present || !rules) {
        return WRITERS_OTHERS;
    }
    // A drive's root cannot be renamed, whoever may delete it.
    DWORD minded = replacing | (above ? 0 : writing) | (path_equal(path, path_parent(ctx, path)) ? 0 : DELETE);
    Writers writers = classify(ctx, owner, owner);
    void *found;
    for (DWORD i = 0; GetAce(rules, i, &found); i++) {
        ACCESS_ALLOWED_ACE *rule = found;
        if (rule->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && !(rule->Header.AceFlags & INHERIT_ONLY_ACE) &&
            rule->Mask & minded) {
            Writers these = classify(ctx, &rule->SidStart, owner);
            if (these > writers) {
                writers = these;
            }
        }
    }
    return writers;
}

// Full control for Administrators and SYSTEM, reading for users, and nothing inherited.
static const char *guarding_rules(Context *ctx, bool for_this_user) {
    static const char rules[] = "D:P(A;OICI;FA;;;BA)(A;OICI;FA;;;SY)(A;OICI;FRFX;;;BU)";
    wchar_t *user = NULL;
    if (!for_this_user || !ConvertSidToStringSidW(this_user(ctx), &user)) {
        return str_format(ctx, "O:BA%s", rules);
    }
    const char *text = str_format(ctx, "%s(A;OICI;FA;;;%s)", rules, narrow(ctx, user));
    LocalFree(user);
    return text;
}

bool os_make_guarded_folder(Context *ctx, const char *path, bool for_this_user) {
    // Inside a profile, what is inherited is both safe and more private.
    if (for_this_user && os_writers(ctx, existing_ancestor(ctx, path), false) <= WRITERS_THIS_USER) {
        return make_folders(ctx, path);
    }
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, NULL, FALSE};
    if (!make_folders(ctx, path_parent(ctx, path))) {
        return false;
    }
    if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(
            widen(ctx, guarding_rules(ctx, for_this_user)), SDDL_REVISION_1, &attributes.lpSecurityDescriptor, NULL)) {
        return fail_system(ctx, CANNOT_PROTECT, path);
    }
    bool exists = CreateDirectoryW(widen_path(ctx, path), &attributes) || GetLastError() == ERROR_ALREADY_EXISTS;
    if (!exists) {
        fail_system(ctx, CANNOT_CREATE_FOLDER, path);
    }
    LocalFree(attributes.lpSecurityDescriptor);
    return exists;
}

bool os_is_administrator(void) {
    BYTE administrators[SECURITY_MAX_SID_SIZE];
    DWORD size = sizeof administrators;
    BOOL is_member = FALSE;
    return CreateWellKnownSid(WinBuiltinAdministratorsSid, NULL, administrators, &size) &&
           CheckTokenMembership(NULL, administrators, &is_member) && is_member;
}
