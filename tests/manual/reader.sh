# shellcheck shell=bash
# Does what a reader of the manual would: fills in a process id, is impatient, and ends the viewer.
set -euo pipefail

watch_briefly() {
    local first
    mkfifo address
    command tickline "$@" >address 2>&1 &
    exec 3<address
    read -r first <&3
    [[ $first == *http://127.0.0.1:* ]]
    [[ $1 == view ]] || while read -r first <&3 && [[ $first != *"still serving"* ]]; do echo "$first" >&2; done
    kill -TERM $!
    wait $!
    rm address
}

tickline() {
    local words=("${@/#10s/300ms}")
    case " $* " in
    *" PID "*)
        coproc ./server forever
        local pid=$!
        read -r <&"${COPROC[0]}"
        command tickline "${words[@]/#PID/$pid}"
        kill "$pid"
        ;;
    " view "* | *" --view "*) watch_briefly "$@" ;;
    *" --fail-over "*) ! command tickline "$@" ;;
    *) command tickline "${words[@]}" ;;
    esac
}
