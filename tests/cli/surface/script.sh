# shellcheck shell=sh
# What a script may rely on. Each line runs alone, in order, in one directory. Its exit code is
# recorded, and so is its output if it has --json.
cpabe --version
cpabe --help
cpabe help encrypt
cpabe
cpabe nonsense
cpabe setup --bogus org
cpabe setup org
cpabe setup org
cpabe setup --expiry --case-sensitive --scheme bsw --curve bls12-381 other
cpabe setup --scheme bb1 ibe
cpabe setup --curve unknown unmade
echo words > phrase; echo wrong > guess; echo secret > plain
cpabe keygen -a org -n ana -o ana.key --json staff 'dept = legal' 'level = 4' 'hired = 2020-01-31'
cpabe keygen -a org -n bo -o bo.key --json --expires 2199-01-01 --serial 5 guest
cpabe keygen -a org -n cy -o cy.key --json --new-passphrase-file phrase staff
cpabe keygen -a org -n ana -o ana.key staff
cpabe keygen -a org -o bad.key 'level >= 4'
cpabe keygen -a org -o bad.key --serial 2 staff
cpabe keygen -a missing -o bad.key staff
CPABE_AUTHORITY=other cpabe keygen -o other.key staff
printf 'name,dept,level\ndee,audit,2\neve,legal,3\n' > staff.csv
cpabe keygen -a org --roster staff.csv --columns dept,level -o keys --dry-run --json
cpabe keygen -a org --roster staff.csv --columns dept,level -o keys --json
cpabe keygen -a org --roster staff.csv --columns dept,level -o keys --json
cpabe keygen -a org --roster staff.csv --columns nothing -o keys
cp org/public.json old.json
cpabe revoke -a org --dry-run bo
cpabe revoke -a org bo
cpabe revoke -a org bo
cpabe revoke -a org nobody
cpabe revoke -a ibe --serial 1
cpabe encrypt -P org/public.json -p 'staff or guest or level in 1..3' -o file.cpabe < plain
cpabe encrypt -P org/public.json -P other/public.json -p staff --armor --compress=3 -o two.cpabe < plain
CPABE_PUBLIC_KEY=org/public.json cpabe encrypt -p staff plain
cpabe encrypt -P org/public.json -p staff plain
cpabe encrypt -P org/public.json -p staff -u plain
cpabe encrypt -P org/public.json -p guest -u plain
cpabe encrypt -P old.json -p staff -uf plain
cpabe encrypt -P old.json -p 'staff or guest' -f plain --allow-wider
cpabe encrypt -P org/public.json -p 'staff and' -c plain
cpabe encrypt -P org/public.json -p staff missing
cpabe encrypt -P org/public.json -p staff org
cpabe encrypt -P ana.key -p staff -c plain
cpabe encrypt -P org/public.json -p staff -f -o org/master.json plain
cpabe encrypt -P org/public.json -p staff --fingerprint 00000000000000000000000000000000 -c plain
cpabe encrypt -p staff -c plain
cpabe decrypt -k ana.key -c file.cpabe | cmp - plain
CPABE_KEY=ana.key cpabe decrypt --test file.cpabe two.cpabe
cpabe decrypt -k bo.key -c file.cpabe
cpabe decrypt -k other.key -c file.cpabe
cpabe decrypt --master-key org/master.json --offset 1 --length 2 -c file.cpabe | grep -x ec
cpabe decrypt -k cy.key --passphrase-file phrase --test file.cpabe
cpabe decrypt -k cy.key --passphrase-file guess --test file.cpabe
cpabe decrypt -k cy.key --test file.cpabe
cpabe decrypt -k ana.key plain.cpabe
cpabe decrypt -k ana.key -uf plain.cpabe
cpabe decrypt -k ana.key -c plain
cpabe decrypt -k org/public.json -c file.cpabe
head -c -1 file.cpabe > cut.cpabe; cpabe decrypt -k ana.key -c cut.cpabe
cpabe decrypt -k ana.key --salvage -c cut.cpabe
cpabe decrypt -k bo.key --test file.cpabe cut.cpabe
cpabe inspect --json file.cpabe two.cpabe
cpabe inspect --json org/public.json other/public.json org/master.json org/ledger.jsonl
cpabe inspect --json ana.key bo.key cy.key
cpabe inspect --json --passphrase-file phrase cy.key
cpabe inspect plain
cpabe inspect missing
cpabe policy --json 'a and 2 of (b, c = d, e >= 3)'
cpabe policy --json --matrix 'a and (b or c)'
cpabe policy --json -k ana.key -P org/public.json 'staff and level > 2'
cpabe policy --json -k bo.key -P org/public.json guest
cpabe policy --json --has a 'a and b'
cpabe policy 'a and ('
cpabe delegate -k ana.key -o less.key staff
cpabe delegate -k ana.key -o more.key guest
cpabe inspect --json less.key
cpabe list -a org --json
cpabe list -a org --json --can-open file.cpabe
cpabe rewrap -k ana.key -P org/public.json -p 'staff or x' --from 'staff or guest' plain.cpabe --allow-wider
cpabe rewrap -k ana.key -P org/public.json -p 'staff or x or y' --rekey plain.cpabe --allow-wider
cpabe rewrap -k ana.key -P old.json file.cpabe
cpabe rewrap -k ana.key -P old.json --force file.cpabe
cpabe rewrap -k ana.key -P org/public.json two.cpabe
cpabe rewrap -k other.key -P org/public.json file.cpabe
cpabe revoke -a org --undo bo
cpabe declare -a org spare
cpabe encrypt -P org/public.json -p stafff -c plain
cpabe declare -a org --remove spare
cpabe publish -a org --valid-for 30
cpabe inspect --json org/public.json
cp old.json org/public.json; cpabe publish -a org
cpabe publish -a org --force
cpabe passphrase --new-passphrase-file phrase less.key
cpabe passphrase --passphrase-file guess --remove less.key
cpabe passphrase --passphrase-file phrase --remove less.key
cpabe age-recipient -P org/public.json -p staff | grep '^age1cpabe1'
cpabe age-identity -k ana.key | grep '^AGE-PLUGIN-CPABE-1'
cpabe age-identity -k ana.key --by-path -o identity
cpabe speed --json --scheme waters
CPABE_BACKEND=nonsense cpabe --version
cpabe-setup
cpabe-keygen -o priv_key pub_key master_key staff 'level = 5#8'
cp plain report; cpabe-enc pub_key report 'staff and level >= 3#8'; test ! -e report
cpabe-dec -k pub_key priv_key report.cpabe && cmp report plain
cpabe-enc -k -o closed.cpabe pub_key report guest
cpabe-dec pub_key priv_key closed.cpabe
cpabe-enc pub_key report 'staff and'
cpabe setup --lifetime 30 firm
cpabe declare -a firm --negatable contractor
cpabe request > fay.request
cpabe request --json
cpabe keygen -a firm -n fay --to "$(cat fay.request)" -o fay.sealed --json staff
cpabe keygen -a firm -n gus -o gus.key --json staff contractor
cpabe keygen -a firm -n gus -o gus.key --replace -f --json staff
cpabe keygen -a firm -n pay -o pay.sign --signing --json payroll
cpabe import --json fay.sealed
cpabe inspect --json fay.sealed gus.key pay.sign firm/public.json
cpabe encrypt -P firm/public.json -p 'staff and not contractor' --sign pay.sign --pad -o signed.cpabe < plain
cpabe inspect --json signed.cpabe
cpabe decrypt -k gus.key -P firm/public.json --signed-by payroll --test --json signed.cpabe
cpabe decrypt -k gus.key -P firm/public.json --signer nobody --test signed.cpabe
cpabe rewrap -k gus.key -P firm/public.json -p staff --dry-run --json signed.cpabe --allow-wider
cpabe rewrap -k gus.key -P firm/public.json -p 'staff or guest' --strict signed.cpabe
cpabe renew -a firm -o renewed --plain --dry-run --json
cpabe revoke -a firm --at-expiry --json fay
cpabe list -a firm --json
cpabe list -a firm --json --can-open signed.cpabe -r
cpabe split -a firm --threshold 2 --shares 3 -o shares
cpabe inspect --json shares/share-1.json
cpabe decrypt --share shares/share-1.json --share shares/share-3.json --test signed.cpabe
cpabe decrypt --share shares/share-1.json --test signed.cpabe
echo '{"id": 1, "text": "x"}' | cpabe encrypt --records -P firm/public.json -p staff | cpabe decrypt --records -k gus.key | grep '"text":"x"'
mkdir tree; cp plain tree/note; printf 'public_key = "../firm/public.json"\n[[rule]]\npath = "*"\npolicy = "staff"\n' > tree/.cpabe.toml
cd tree && cpabe status --json
cd tree && cpabe encrypt -ufr --rm --json .
cd tree && VISUAL='sed -i s/secret/edited/' cpabe edit -k ../gus.key note.cpabe
cd tree && cpabe status --json
cpabe setup --scheme joint --label h h && cpabe setup --scheme joint --label u u
cpabe keygen -a h --person ana@example.org -o h.key --json doctor
cpabe keygen -a u --person ana@example.org -o u.key --json dean
cpabe encrypt -P h/public.json -P u/public.json -p 'h::doctor and u::dean' -o joint.cpabe < plain
cpabe inspect --json h.key
cpabe policy --json -P h/public.json -P u/public.json -k h.key h::doctor
cpabe decrypt -k h.key --test joint.cpabe
cpabe decrypt -k h.key -k u.key --test joint.cpabe
