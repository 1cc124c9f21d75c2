// Linked into the static binary, so that it looks names up only in the ways that are built into it.
// Otherwise it would load the modules that the host's nsswitch.conf names, such as myhostname, and crash in them.
#include <nss.h>

__attribute__((constructor)) static void use_built_in_lookups(void) {
    __nss_configure_lookup("hosts", "files dns");
    __nss_configure_lookup("passwd", "files");
}
