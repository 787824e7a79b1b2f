#!/bin/sh
# Runs the installed Maven if it is 3.8.7 or newer, and otherwise a pinned one, downloaded once.
set -eu

version=3.9.11
sha512=bcfe4fe305c962ace56ac7b5fc7a08b87d5abd8b7e89027ab251069faebee516b0ded8961445d6d91ec1985dfe30f8153268843c89aa392733d1a3ec956c9978
url=https://archive.apache.org/dist/maven/maven-3/$version/binaries/apache-maven-$version-bin.tar.gz

has() { command -v "$1" >/dev/null 2>&1; }

die() {
    echo "mvnw: $1 Install Maven 3.8.7 or newer, or try again." >&2
    exit 1
}

# The pattern is not anchored, because some Mavens colour this line even in batch mode.
installed_is_new_enough() {
    has mvn && mvn --batch-mode --version 2>/dev/null </dev/null | awk '
        match($0, /Apache Maven [0-9]+\.[0-9]+\.[0-9]+/) {
            split(substr($0, RSTART + 13, RLENGTH - 13), part, ".")
            found = part[1] * 1000000 + part[2] * 1000 + part[3]
        }
        END { exit !(found >= 3008007) }'
}

# A subshell, so that its trap cleans up before the exec below replaces this process.
download() (
    mkdir -p "$cache"
    scratch=$(mktemp -d "$cache/download.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    trap 'exit 1' HUP INT TERM
    archive=$scratch/maven.tar.gz

    echo "mvnw: found no working Maven 3.8.7 or newer; downloading $version into $cache" >&2
    if has curl; then
        curl --fail --silent --show-error --location --connect-timeout 30 --output "$archive" "$url"
    elif has wget; then
        wget -q -T 30 -O "$archive" "$url"
    else
        die "Downloading Maven needs curl or wget."
    fi || die "Could not download $url."

    if has sha512sum; then
        actual=$(sha512sum <"$archive")
    elif has shasum; then
        actual=$(shasum -a 512 <"$archive")
    else
        die "Checking the download needs sha512sum or shasum."
    fi
    [ "${actual%% *}" = "$sha512" ] || die "The SHA-512 of $url is ${actual%% *}, not $sha512. It was discarded."

    tar -xzf "$archive" -C "$scratch"
    # One rename, so that nobody runs half a Maven. It fails when a parallel run got there first.
    mv "$scratch/apache-maven-$version" "$cache/" 2>/dev/null || [ -x "$maven" ] ||
        die "Could not replace $cache/apache-maven-$version; delete it."
)

if installed_is_new_enough; then
    exec mvn "$@"
fi

cache=${XDG_CACHE_HOME:-$HOME/.cache}/rowcall
maven=$cache/apache-maven-$version/bin/mvn
if [ ! -x "$maven" ]; then
    download
fi
exec "$maven" "$@"
