# Draws bandwidth against piece size:
#
#   mpiexec -n 2 oceanfs-bench --sweep --format csv DIRECTORY >sweep.csv
#   gnuplot -c sweep.gnuplot sweep.csv >sweep.svg

if (ARGC != 1) {
    print "Usage: gnuplot -c sweep.gnuplot CSV-FILE >SVG-FILE"
    exit status 2
}
# gnuplot would run a name that begins with "<" as a command.
data = ARG1[1:1] eq "/" ? ARG1 : "./" . ARG1

set datafile separator comma
set datafile missing NaN
set terminal svg size 960, 420 font "sans,13" background "white"

set logscale x 2
set logscale y
set xtics ("4" 4, "64" 64, "1K" 2**10, "16K" 2**14, "256K" 2**18, "4M" 2**22)
set xlabel "bytes in a piece"
set ylabel "MiB/s"
set grid
set key bottom right

drivers = "posix oceanfs ufs plain"
colours = "#777777 #0072b2 #d55e00 #009e73"
label(driver) = driver eq "posix" ? "POSIX limit" : driver eq "plain" ? "no prefix" : driver . ":"
speed(operation, driver) = strcol("operation") eq operation && strcol("driver") eq driver \
    ? column("mib_per_second") : NaN

# Draw only the drivers that ran, and both panels to one scale.
ran = ""
stats data using (ran = ran . " " . strcol("driver"), column("mib_per_second")) nooutput
set yrange [10**floor(log10(STATS_min)) : 10**ceil(log10(STATS_max))]
shown = ""
do for [i = 1:words(drivers)] {
    if (strstrt(ran, word(drivers, i))) { shown = shown . " " . i }
}

set multiplot layout 1, 2
do for [operation in "write read"] {
    set title operation
    plot for [i in shown] data \
        using (column("piece_bytes")):(speed(operation, word(drivers, i + 0))) smooth unique \
        with linespoints linewidth 2 pointtype 2 * i + 3 pointsize 0.6 \
        linecolor rgb word(colours, i + 0) title label(word(drivers, i + 0))
}
unset multiplot
