# Reads a process group's id, waits for the end of its input, and then kills the group.
trap '' HUP INT TERM
if read -r group; then
    read -r _
    kill -s KILL -- "-$group"
fi

# Processes that left the group still have the variable $1. One may fork meanwhile, so look again.
for _ in 1 2 3 4 5; do
    marked=$(grep -lsF "$1=" /proc/[0-9]*/environ | cut -d / -f 3)
    [ -n "$marked" ] || break
    kill -s KILL $marked
done
