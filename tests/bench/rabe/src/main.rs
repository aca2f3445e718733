//! The least milliseconds that rabe's AC17 takes for an AND of n attributes.

use rabe::schemes::ac17;
use rabe::utils::policy::pest::PolicyLanguage;
use std::time::Instant;

fn least<T>(mut work: impl FnMut() -> T) -> (f64, T) {
    let timed = |_| {
        let start = Instant::now();
        let result = work();
        (start.elapsed().as_secs_f64() * 1000.0, result)
    };
    (0..5)
        .map(timed)
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .unwrap()
}

/// Its gates take two inputs.
fn all_of(names: &[&str]) -> String {
    if let [name] = names {
        return format!("\"{name}\"");
    }
    let (left, right) = names.split_at(names.len() / 2);
    format!("({} and {})", all_of(left), all_of(right))
}

fn main() {
    let (public, master) = ac17::setup();
    for count in [6, 20, 100] {
        let owned: Vec<String> = (0..count).map(|i| format!("attr{}", 100 + i)).collect();
        let names: Vec<&str> = owned.iter().map(String::as_str).collect();
        let policy = all_of(&names);
        let (keygen, key) = least(|| ac17::cp_keygen(&master, &names).unwrap());
        let (encrypt, sealed) = least(|| {
            ac17::cp_encrypt(&public, &policy, &[7; 32], PolicyLanguage::HumanPolicy).unwrap()
        });
        let (decrypt, opened) = least(|| ac17::cp_decrypt(&key, &sealed).unwrap());
        assert_eq!(opened, [7; 32]);
        println!(
            "rabe ac17, {count}: keygen {keygen:.1}, encrypt {encrypt:.1}, decrypt {decrypt:.1} ms"
        );
    }
}
