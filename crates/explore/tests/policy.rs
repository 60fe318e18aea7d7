//! Reading a policy.

use swarmboy_explore::Policy;

#[test]
fn keys_that_are_left_out_have_their_defaults() {
    let policy =
        Policy::from_json("\u{FEFF}\r\n{\"seed\": 3,\r\n\"cycles_max\": null}\r\n").unwrap();
    assert_eq!((policy.seed, policy.target_accepts, policy.timebox_s), (Some(3), Some(25), 600.0));
    assert_eq!((policy.novelty_min_distance, policy.vram_backoff_threshold), (0.04, 0.75));
    assert_eq!(Policy::from_json(r#"{"target_accepts": null}"#).unwrap().target_accepts, None);
}

#[test]
fn an_error_names_its_key() {
    let cases = [
        ("target_acepts", "5"),
        ("target_accepts", "0"),
        ("target_accepts", "-1"),
        ("target_accepts", "\"5\""),
        ("timebox_s", "0"),
        ("timebox_s", "1e300"),
        ("timebox_s", "null"),
        ("cycles_max", "0"),
        ("novelty_min_distance", "0"),
        ("novelty_min_distance", "1.01"),
        ("novelty_ram", r#"["C100:C000"]"#),
        ("novelty_ram", r#"["0:8000"]"#),
        ("novelty_ram", r#""C000:C100""#),
        ("recursion_depth_max", "0"),
        ("redundancy_ceiling", "2"),
        ("vram_backoff_threshold", "75"),
        ("envs", "0"),
        ("accepts_per_cycle", "0"),
        ("cycle_steps", "61"),
        ("frames_per_step", "0"),
        ("hold", "0"),
        ("seed", "1, \"seed\": 2"),
    ];
    for (key, value) in cases {
        let error = Policy::from_json(&format!("{{\"{key}\": {value}}}")).unwrap_err();
        assert!(
            error.to_string().contains(key) && error.is_bad_input(),
            "{key}: {value} gave {error}"
        );
    }
}

#[test]
fn only_one_whole_object_is_a_policy() {
    for text in ["", "[]", "null", "{", "{} {}", "{\"seed\": 1,}"] {
        assert!(Policy::from_json(text).is_err(), "{text}");
    }
}
