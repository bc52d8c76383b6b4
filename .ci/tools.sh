# shellcheck shell=bash
# What the steps share: installing tools, each only if it is missing.

TOOLS=${CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/netpoller-ci}

# apt_install PACKAGE…
apt_install() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" \
        >/dev/null
}

# conda_install NAME PACKAGE…
# Installs conda-forge packages in a folder of their own, and puts it first on this step's PATH.
conda_install() {
    local prefix=$TOOLS/$1
    shift
    if [[ $(cat "$prefix/packages" 2>/dev/null) != "$*" ]]; then
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
        echo "$*" >"$prefix/packages"
    fi
    export PATH=$prefix/bin:$PATH
}
