# perl results.pl csv|json FIELD... <RESULTS
# Parses oceanfs-bench's output strictly, and prints the fields of each row, joined by spaces.
use strict;
use warnings;
use JSON::PP;

my ($format, @fields) = @ARGV;
my $text = do { local $/; <STDIN> };
my @rows;

if ($format eq 'json') {
    my $run = decode_json($text);
    $run->{hints} = join ' ', map {"$_=$run->{hints}{$_}"} sort keys %{$run->{hints}};
    @rows = map { +{%$run, %$_} } @{$run->{results}};
    binmode STDOUT, ':utf8';
} else {
    my (@records, @record);
    while ($text =~ /\G(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\n)/gc) {
        my ($value, $end) = ($1 // $2, $3);
        push @record, $value =~ s/""/"/gr;
        push @records, [splice @record] if $end eq "\n";
    }
    die "malformed CSV\n" if @record || (pos $text // 0) != length $text;
    my $names = shift @records;
    for my $values (@records) {
        die "ragged CSV\n" if @$values != @$names;
        push @rows, {map { $names->[$_] => $values->[$_] } 0 .. $#$names};
    }
}

for my $row (@rows) {
    exists $row->{$_} or die "no field $_\n" for @fields;
    print join(' ', map { $row->{$_} // '' } @fields), "\n";
}
