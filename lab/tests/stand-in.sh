#!/bin/sh
# For crowd.rs. As cargo, it says that it has built $SERVER. As a server, it sends clients to $ADDR.
if [ "$1" = build ]; then
    printf '{"executable": "%s", "target": {"name": "ch02-threads"}}\n' "$SERVER"
else
    echo "listening on $ADDR"
    exec sleep 600
fi
