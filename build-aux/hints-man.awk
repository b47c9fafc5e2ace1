# Turns doc/hints.md into oceanfs-hints(7). It knows the Markdown that the page uses: headings,
# tables, lists, indented code, `code`, **bold** and links.

# Puts `before` and `after` in place of each pair of marks.
function enclose(text, mark, before, after,    parts, count, i, result) {
    count = split(text, parts, mark)
    result = parts[1]
    for (i = 2; i <= count; i++)
        result = result (i % 2 ? after : before) parts[i]
    return result
}

# Text that roff prints as it stands, so that it can be pasted into a shell.
function literal(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/\^/, "\\(ha", text)
    gsub(/~/, "\\(ti", text)
    return "\\&" text
}

# A link keeps its words, and names the page that it led to.
function unlink(text,    link, page) {
    while (match(text, /\[[^]]*\]\([^)]*\)/)) {
        split(substr(text, RSTART + 1, RLENGTH - 2), link, /\]\(|#/)
        page = link[2] == "" ? "" : " (" link[2] ")"
        text = substr(text, 1, RSTART - 1) link[1] page substr(text, RSTART + RLENGTH)
    }
    return text
}

function roff(text) {
    text = enclose(literal(unlink(text)), "[*][*]", "\\fB", "\\fR")
    return enclose(text, "`", "\\fB", "\\fR")
}

function variable(key) {
    gsub(/`|oceanfs_/, "", key)
    return "`OCEANFS_" toupper(key) "`"
}

# Starts a block of this kind, unless the last line was in one.
function begin(kind, request) {
    if (block == "code" && kind != "code")
        print ".EE\n.RE"
    if (block != kind && request != "")
        print request
    block = kind
}

BEGIN {
    print ".TH OCEANFS-HINTS 7 \"\" \"ad_oceanfs\" \"Miscellaneous\"\n.nr HY 0\n.nh\n.ad l"
    print ".SH NAME\noceanfs-hints \\- settings of the OceanFS MPI-IO driver"
}

/^# / { print ".SH DESCRIPTION"; next }
/^##+ / { begin("heading"); sub(/^#+ /, ""); print ".SH " toupper($0); next }
/^$/ { begin(""); next }
/^\|---/ { next }

/^\| / {
    count = split(substr($0, 3, length($0) - 4), cells, / \| /)
    if (block != "table") {
        begin("table")
        of_hints = cells[1] == "Hint"
    } else if (of_hints) {
        print ".TP\n" roff(cells[1] " (" variable(cells[1]) ")")
        print roff(cells[4]) "\n.br\n" roff("Values: " cells[2] ". Default: " cells[3] ".")
    } else {
        print ".TP\n" roff(cells[1])
        for (i = 2; i <= count; i++)
            print (i > 2 ? ".br\n" : "") roff(cells[i])
    }
    next
}

/^    / && block != "item" { begin("code", ".PP\n.RS\n.EX"); print literal(substr($0, 5)); next }
/^- / { begin("item"); print ".IP \\(bu 2\n" roff(substr($0, 3)); next }
/^ / { sub(/^ +/, ""); print roff($0); next }
{ begin("text", ".PP"); print roff($0) }

END {
    begin("")
    print ".SH SEE ALSO\n.BR oceanfs-info (1),\n.BR oceanfs-run (1)"
    print ".PP\nThe pages that are named above are in\n" literal(ENVIRON["docdir"] "/doc.")
}
