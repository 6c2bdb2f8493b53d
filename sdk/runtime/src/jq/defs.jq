# What jq has and jaq lacks, or defines in another way.

# A definition sees itself, so the one that it replaces is first given another name.
def jaq_join($between): if length == 0 then "" else join($between) end;
def jaq_del(f): del(f);

def cells(name; text; $between):
  if isarray then
    map(if . == null then "" elif isstring then text elif . < [] then tostring
        else error("\(type) (\(tojson)) is not valid in a \(name) row") end) | jaq_join($between)
  else error("\(type) (\(tojson)) cannot be \(name)-formatted, only an array can") end;
def swap($from; $to): split($from) | jaq_join($to);
def @tsv: cells("tsv"; swap("\\"; "\\\\") | swap("\t"; "\\t") | swap("\n"; "\\n") | swap("\r"; "\\r"); "\t");
def @csv: cells("csv"; "\"" + swap("\""; "\"\"") + "\""; ",");
def join($between): [.[] | if . == null then "" elif . < [] then . else error("cannot join with \(type)") end] | jaq_join($between);

def IN(others): . as $x | any(others; . == $x);
def IN(source; others): . as $input | any(source; IN($input | others));
def INDEX(rows; key): reduce rows as $row ({}; .[$row | key | tostring] = $row);
def INDEX(key): INDEX(.[]; key);

def from_entries:
  def name: first((.key, .k, .name, .Name, .K, .Key) | values) // null | tostring;
  def content: if has("value") then .value elif has("v") then .v else .Value end;
  reduce .[] as $entry ({}; .[$entry | name] = ($entry | content));
def with_entries(f): to_entries | map(f) | from_entries;

def leaf_paths: paths(scalars);
def setpath($path; $value):
  if $path == [] then $value
  elif $path[0] | isstring then (. // {}) | .[$path[0]] |= setpath($path[1:]; $value)
  else (. // []) | . + [range(length; $path[0] + 1) | null] | .[$path[0]] |= setpath($path[1:]; $value) end;
def delpaths($paths):
  def without($path):
    if . == null or ($path[0] | isstring) and (has($path[0]) | not) then .
    elif $path | length > 1 then .[$path[0]] |= without($path[1:])
    elif isobject then with_entries(select(.key != $path[0]))
    elif $path[0] | isnumber and . >= 0 then .[:$path[0]] + .[$path[0] + 1:]
    else jaq_del(.[$path[0]]) end;
  reduce ($paths | unique | reverse[]) as $path (.; if $path == [] then null else without($path) end);
def del(f): delpaths([path(f)]);

def ltrimstr($start): if isstring and startswith($start) then .[$start | length:] end;
def rtrimstr($tail): if isstring and endswith($tail) then .[:length - ($tail | length)] end;
