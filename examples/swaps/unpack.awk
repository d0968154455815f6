# Rewrites a stream with one class, long read, cell, window or junction in a row, and all numbers in full. It means the same.
BEGIN { FS = OFS = "\t" }

# An item in full. `last` is the number before it.
function in_full(item) {
    if (item ~ /^\+[0-9]/) item = sprintf("%.0f", last + item)
    if (item ~ /^[0-9]/) last = item
    return item
}

function unpack_list(column, size,    items, item, i) {
    split($column, items, ",")
    for (i = 1; i <= size; i++) {
        if (items[i] != "") item = items[i]
        value[column, i] = in_full(item)
    }
}

function unpack_isoforms(column, size,    rest, text, i) {
    for (rest = $column; match(rest, /[-,]/); rest = substr(rest, RSTART + 1))
        text = text in_full(substr(rest, 1, RSTART - 1)) substr(rest, RSTART, 1)
    text = text in_full(rest)
    for (i = 1; i <= size; i++) value[column, i] = text
}

$1 !~ /^(class|long|cell|window|junction)$/ { print; next }

{
    has_places = $1 == "class" || $1 == "long"
    size = split($(has_places ? 2 : 3), unused, ",")
    for (column = 2; column <= NF; column++) {
        if (has_places && column > 2 && column % 8 == 2) unpack_isoforms(column, size)
        else if (has_places ? column % 8 == 3 : column == 2) for (i = 1; i <= size; i++) value[column, i] = $column
        else unpack_list(column, size)
    }
    for (i = 1; i <= size; i++) {
        row = $1
        for (column = 2; column <= NF; column++) row = row OFS value[column, i]
        print row
    }
}
