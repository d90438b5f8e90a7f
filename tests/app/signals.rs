//! Ctrl-C, and killing the app outright.

use std::process::{Child, Command, Stdio};

use serde_json::Value;

use crate::support::*;

fn spawn(home: &Home, arguments: &[&str]) -> Child {
    home.command(arguments).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn journal(home: &Home) -> String {
    home.files("journals", "jsonl").iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect()
}

/// Whether any process was started with something in this home, as every worker of its runs is.
fn has_workers(home: &Home) -> bool {
    let command_lines = std::fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| std::fs::read_to_string(entry.ok()?.path().join("cmdline")).ok());
    command_lines.into_iter().any(|line| line.contains(home.path().to_str().unwrap()))
}

fn interrupt(child: Child) -> Ran {
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    child.wait_with_output().unwrap().into()
}

#[test]
fn ctrl_c_during_a_hang_keeps_the_report_and_blames_nobody() {
    let home = Home::new();
    let child = spawn(
        &home,
        &["check", "--json", "--demo", &home.machine(2, "routes = [{ gpus = [0, 1], failure = 'hang' }]")],
    );
    wait_until("the direct test starts", || {
        journal(&home).lines().any(|line| line.starts_with("{\"starting") && line.contains("direct"))
    });
    assert_eq!(home.json(&["reports"]).1, serde_json::json!([]), "a run that is still going is not recovered");

    let ran = interrupt(child);
    assert_eq!((ran.status, &ran.json()["ending"]["state"], alarms(&ran.json())), (3, &"stopped".into(), vec![]));
    assert_eq!((home.files("reports", "json").len(), journal(&home)), (1, String::new()));
    wait_until("the hung worker is gone", || !has_workers(&home));
}

#[test]
fn ctrl_c_ends_a_stress_test_and_keeps_its_readings() {
    let home = Home::new();
    let child =
        spawn(&home, &["stress", "--json", "--pattern", "steady", "--seconds", "600", "--demo", &home.machine(2, "")]);
    wait_until("there are readings", || journal(&home).contains("sampled"));
    let report = interrupt(child).json();
    assert_eq!((&report["ending"]["state"], &report["verdict"]), (&"stopped".into(), &"pass".into()));
    assert!(!report["stress"]["trace"].as_array().unwrap().is_empty());
}

#[test]
fn killing_the_app_at_100_moments_loses_no_finished_step_and_leaves_no_worker() {
    let mut random = fastrand::Rng::with_seed(4);
    // A moment is a length of the journal, so that it falls in the run however fast this computer is.
    let moments: Vec<usize> = (0..100).map(|_| random.usize(..260)).collect();
    each_at_once(&moments.chunks(50).collect::<Vec<_>>(), |moments| moments.iter().for_each(|&lines| kill_at(lines)));
}

fn kill_at(lines: usize) {
    let home = Home::new();
    let mut child =
        spawn(&home, &["check", "--demo", &home.machine(3, "routes = [{ gpus = [0, 1], failure = 'hang' }]")]);
    wait_until("the moment has come", || journal(&home).lines().count() > lines);
    child.kill().and_then(|()| child.wait()).unwrap();
    wait_until("every worker is gone", || !has_workers(&home));

    let records: Vec<Value> = journal(&home).lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
    let (_, listed) = home.json(&["reports"]);
    let report: Value = serde_json::from_str(&home.read(listed[0]["path"].as_str().unwrap())).unwrap();
    assert_eq!((&report["verdict"], &report["source"], alarms(&report)), (&"untested".into(), &"demo".into(), vec![]));
    assert!(has_finding(&report, "interrupted") && journal(&home).is_empty());

    let routes = report["routes"].as_array().unwrap();
    let observed = |kind: &str| records.iter().filter(|record| !record["observed"][1][kind].is_null()).count();
    let kept = |field: &str| routes.iter().map(|route| route[field].as_array().unwrap().len()).sum::<usize>();
    assert_eq!((kept("tests"), kept("speeds")), (observed("test"), observed("speed")));
    // Steps run in the order of the routes, so every route before the last one started must be whole.
    let started = routes.iter().rposition(|route| !route["tests"].as_array().unwrap().is_empty()).unwrap_or(0);
    assert!(routes[..started].iter().all(|route| route["outcome"]["state"] == "intact"));
}
