# shellcheck shell=bash
# The user's cache directory, and Debian's packages. Sourced by quickstart, .ci/run and the tests.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/ad_oceanfs

# install_packages NAME...: names those that are missing, and installs them.
install_packages() {
    local name missing=() root=()
    for name; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] ||
            missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing missing packages: ${missing[*]}"
    [ "$(id -u)" -eq 0 ] || root=(sudo)
    # A stale index of some other repository is no reason to stop.
    "${root[@]}" apt-get update -qq || true
    "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null && return
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
    return 1
}

# Prints a deb-src line for each of the distribution's own repositories that apt is set up to use.
source_repositories() {
    local codename
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --no-release-info --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' |
        grep -E " ($codename|(old|un)?stable|testing|sid)(-updates|-security)? (main|universe)$" |
        sort -u
}

# debian_source PACKAGE: prints the directory of its unpacked source, which is fetched once.
# apt gets its own list and state, so this needs no root and changes nothing in the system.
debian_source() (
    mkdir -p "$cache/sources" && cd "$cache/sources" || exit
    exec 8>lock && flock 8 || exit
    if [ ! -d "$1" ]; then
        rm -rf apt && mkdir -p apt/{lists,archives}/partial apt/none || exit
        source_repositories >apt/sources.list || {
            echo "apt knows no Debian repository to take the source of $1 from" >&2
            exit 1
        }
        apt=(apt-get -q -o "Dir::Etc::SourceList=$PWD/apt/sources.list"
            -o "Dir::Etc::SourceParts=$PWD/apt/none" -o "Dir::State::Lists=$PWD/apt/lists"
            -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
        (cd apt && "${apt[@]}" update && "${apt[@]}" source --download-only --only-source "$1" &&
            dpkg-source -x ./*.dsc unpacked) >&2 && mv apt/unpacked "$1" && rm -rf apt || exit
    fi
    echo "$PWD/$1"
)
