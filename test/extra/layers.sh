#!/bin/bash
# layers.sh DIR: prints each breach of the layer rules by the engine in DIR, and fails on any.
# The order of the layers is the `layers` line of DIR/Makefile.mk.
set -euo pipefail
export LC_ALL=C

without_mpi='util layout op storage hints coherence'

# OBJECT:FOLDER. Only that folder may name a field of such an object, which always has this name.
owners='store:storage queue:storage coherence:coherence exchange:collective sched:sched cache:cache'

# Prints "FILE HEADER" for each include of an engine's header or of mpi.h, whatever #if is around it.
includes() {
    local file name
    grep -HE '^\s*#\s*include' "${files[@]}" | sed -E 's/:[^"<]*["<]([^">]*).*/ \1/' |
        while read -r file name; do
            if [ -f "${file%/*}/$name" ]; then
                echo "$file $(realpath --relative-to=. "${file%/*}/$name")"
            elif [ -f "$name" ]; then
                echo "$file $(realpath --relative-to=. "$name")"
            elif [ "${name##*/}" = mpi.h ]; then
                echo "$file mpi.h"
            fi
        done
}

strays() {
    local file
    for file in "${files[@]}"; do
        [[ " $layers " == *" ${file%%/*} "* ]] || echo "$file is in no layer"
    done
}

upward_includes() {
    awk -v layers="$layers" '
        function height(path) { sub("/.*", "", path); return heights[path] }
        BEGIN { for (i = split(layers, names); i > 0; i--) heights[names[i]] = i }
        height($2) > height($1) { print $1 " includes " $2 ", of a higher layer" }' <<<"$edges"
}

# tsort takes a pair of equal names for no edge, so NAME.c may include NAME.h.
circles() {
    local complaints
    complaints=$(sed -E 's/\.[ch]( |$)/\1/g' <<<"$edges" | tsort 2>&1 >/dev/null) && return
    awk '/contains a loop/ { printf "%sa circle of includes:", (NR > 1 ? "\n" : ""); next }
        { printf " %s", $NF }
        END { print "" }' <<<"$complaints"
}

routes_to_mpi() {
    awk -v low="^(${without_mpi// /|})/" '
        { from[NR] = $1; to[NR] = $2 }
        END {
            route["mpi.h"] = "mpi.h"
            do {
                grew = 0
                for (i = 1; i <= NR; i++)
                    if (to[i] in route && !(from[i] in route)) {
                        route[from[i]] = from[i] " > " route[to[i]]
                        grew = 1
                        if (from[i] ~ low)
                            print from[i] " reaches mpi.h: " route[from[i]]
                    }
            } while (grew)
        }' <<<"$edges"
}

# names PATTERN HOME: the words that match, outside comments and strings, in files not under HOME.
names() {
    # shellcheck disable=SC2016 # Perl expands the variables
    PATTERN=$1 PLACE=$2 perl -0777 -ne '
        next if index($ARGV, $ENV{PLACE}) == 0;
        s{/\*.*?\*/|//[^\n]*|(["\x27])(?:\\.|(?!\1).)*\1}{" " . $& =~ tr/\n//cdr}gse;
        printf "%s:%d names %s outside %s\n", $ARGV, 1 + $` =~ tr/\n//, $&, $ENV{PLACE}
            while /\b(?:$ENV{PATTERN})\b/g' "${files[@]}"
}

foreign_fields() {
    local owner
    for owner in $owners; do
        names "${owner%:*}(?:\.|->)(?!h>)\w+" "${owner#*:}/"
    done
}

if [ $# -ne 1 ]; then
    echo "Usage: layers.sh DIR" >&2
    exit 2
fi
cd "$1"
layers=$(sed -n '/^layers *=/{:more; /\\$/{N; b more}; s/^layers *=\|\\\n//gp}' Makefile.mk)
mapfile -t files < <(find . -name '*.[ch]' -printf '%P\n' | sort)
if [ -z "$layers" ] || [ ${#files[@]} -eq 0 ]; then
    echo "layers.sh: $1 has no C files, or its Makefile.mk no line 'layers = ...'" >&2
    exit 2
fi
edges=$(includes)
breaches=$(strays && upward_includes && circles && routes_to_mpi && names ofs_file file/ && foreign_fields &&
    names 'p(read|write)v?(64)?v?2?' storage/io.c)
[ -n "$breaches" ] || exit 0
echo "$breaches"
exit 1
