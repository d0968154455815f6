# In place of nurd-gbc: the global curve of another library.
# usage: nurd-gbc deep.nurd | grep '^gbc' > curve.tsv
#        awk -v curve=curve.tsv -f saved-curve.awk thin.nurd | nurd-solve

BEGIN { FS = "\t" }

$1 == "end" {
    while ((getline row < curve) > 0) { print row; rows++ }
    if (!rows) { print "saved-curve.awk: no rows in " curve > "/dev/stderr"; exit 1 }
}

{ print }
