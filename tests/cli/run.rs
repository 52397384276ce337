//! `dacd run`, driving shell scripts.

use std::fs;
use std::path::{Path, PathBuf};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::lab::{Lab, count, succeed, until};

const RUN: &str = "run study.toml";
const SCRIPT: &str = "-- sh script.sh";
/// Starts a child, an orphan that ignores SIGTERM, and one in a session of its own.
const BROOD: &str = r#"
    sleep 600 & echo $! >> pids
    (trap '' TERM; sleep 600 & echo $! >> pids)
    setsid sh -c 'echo $$ >> pids; exec sleep 600' &
    until [ "$(wc -l < pids)" -eq 3 ]; do sleep 0.01; done
    touch ready
"#;

/// A study `s` of one number, and a script to work for it.
fn lab(runs: u64, script: &str) -> Lab {
    lab_with(&format!("runs = {runs}\nspace.x = {{ low = 0.0, high = 1.0 }}"), script)
}

fn lab_with(keys: &str, script: &str) -> Lab {
    let lab = Lab::new();
    lab.write("study.toml", &format!("name = 's'\n{keys}"));
    lab.write("script.sh", script);
    lab
}

fn runs(lab: &Lab) -> Vec<Value> {
    serde_json::from_value(lab.json("runs s")).unwrap()
}

fn folder(lab: &Lab, id: usize) -> PathBuf {
    lab.data().canonicalize().unwrap().join(format!("output/s/{id}"))
}

fn read(path: impl AsRef<Path>) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap()).into()
}

fn await_file(lab: &Lab, name: &str) {
    until(&format!("there is a file {name}"), || lab.path(name).exists());
}

fn await_no_brood(lab: &Lab) {
    for pid in read(lab.path("pids")).lines() {
        let stat = || fs::read_to_string(format!("/proc/{pid}/stat"));
        until("the process is dead", || !stat().is_ok_and(|stat| !stat.contains(") Z ")));
    }
}

#[test]
fn a_program_that_prints_a_number_is_tuned_and_the_summary_is_that_of_show() {
    let lab = lab(30, "");
    let command = "-- awk -v x={x} 'BEGIN {print -(x - 0.3)^2}'";
    let summary = lab.text(&format!("{RUN} --workers 3 --json {command}"));
    assert_eq!(summary, lab.text("show s --json"));
    assert!((lab.json("show s")["best"]["config"]["x"].as_f64().unwrap() - 0.3).abs() < 0.2);
    assert_eq!(lab.text(&format!("{RUN} -- false")), lab.text("show s"));
}

#[test]
fn workers_run_at_once_through_a_daemon_and_an_update_adds_runs() {
    let together = "touch here.$DACD_RUN_ID
        until [ -e here.0 ] && [ -e here.1 ] && [ -e here.2 ]; do sleep 0.01; done; echo 1";
    let lab = lab(3, together);
    let _daemon = lab.serve();
    let run = format!("{RUN} --endpoint {} --workers 3 --timeout 60", lab.endpoint());
    lab.text(&format!("{run} {SCRIPT}"));
    lab.write("study.toml", &read(lab.path("study.toml")).replace("runs = 3", "runs = 5"));
    assert!(lab.error(&format!("{run} {SCRIPT}")).contains("runs: was 3, now 5"));
    lab.text(&format!("{run} --update {SCRIPT}"));
    assert_eq!(count(&lab.json("runs s"), "complete"), 5);
}

#[test]
fn values_arrive_exactly_in_arguments_and_in_the_environment() {
    let text = "a b; $(touch oops) \"{seed}\"";
    let lab = lab_with(
        &format!(
            "runs = 1\nsteps = 9\n[space]\nx = {{ choices = [-1.2345678901234567e-7] }}
            'net.layers' = {{ choices = [[64, 64]] }}\ntext = {{ choices = ['{text}'] }}"
        ),
        r#"printf '%s\n' "$@" > arguments; printf %s "$DACD_CONFIG" > config
        printf '%s\n' "$DACD_PARAM_x" "$DACD_PARAM_net_layers" "$DACD_PARAM_text" "$DACD_SEED" \
            "$DACD_STEPS" "$DACD_RUN_ID" "$DACD_RUN_DIR" > variables; echo 1"#,
    );
    lab.text(&format!(
        "{RUN} {SCRIPT} {{x}} {{net.layers}} {{text}} {{seed}} {{steps}} {{run_id}} {{run_dir}} {}",
        r#"'{"a":{"n":{steps}}}' '{print}' '${x}' {{x}} {{sed}} {} {{other}}"#
    ));
    let (run, folder) = (&runs(&lab)[0], folder(&lab, 0));
    let (seed, folder) = (&run["seed"], folder.display());
    let values = format!("-0.00000012345678901234566\n[64,64]\n{text}\n{seed}\n9\n0\n{folder}\n");
    assert_eq!(read(lab.path("variables")), values);
    let braces = "{\"a\":{\"n\":9}}\n{print}\n${x}\n{x}\n{sed}\n{}\n{{other}}\n";
    assert_eq!(read(lab.path("arguments")), values + braces);
    assert_eq!(serde_json::from_str::<Value>(&read(lab.path("config"))).unwrap(), run["config"]);
    assert!(!lab.path("oops").exists());
}

#[test]
fn a_mistyped_name_is_refused_before_the_study_exists() {
    let lab = lab_with("runs = 4\nspace.learning_rate = { low = 0, high = 1 }", "");
    for (word, expected) in [
        ("--lr={learning_rat}", "write {learning_rate}"),
        ("{Learning-Rate}", "write {learning_rate}"),
        ("{sede}", "write {seed}"),
        ("{steps}", "sets no `steps`"),
    ] {
        assert!(lab.error(&format!("{RUN} -- echo {word}")).contains(expected), "{word}");
    }
    assert_eq!(lab.json("studies"), json!([]));
}

#[test]
fn the_score_is_found_among_noise_and_everything_is_logged() {
    let lab = lab(
        1,
        r"head -c 3000000 /dev/zero | tr '\0' 7; head -c 200000 /dev/zero >&2; echo warning >&2
        printf '\377\376\r 90%%|### |dacd:finish score=0.25 reward=2\r\n42\n'",
    );
    lab.text(&format!("{RUN} {SCRIPT}"));
    assert_eq!((&runs(&lab)[0]["score"], &runs(&lab)[0]["reward"]), (&json!(0.25), &json!(2.0)));
    let log = read(folder(&lab, 0).join("output.log"));
    assert!(log.starts_with("$ sh script.sh\n") && log.len() > 3_200_000);
    assert!(log.contains("warning\n") && log.contains("\n42\n"));
}

#[test]
fn each_report_is_stored_and_answered_in_the_file() {
    let lab = lab_with(
        "runs = 12\nsteps = 3\nspace.x = { low = 0.0, high = 1.0, dynamic = true }",
        r#"for n in 1 2 3; do
            echo "dacd:report step=$n score=0.5 reward=1 loss=$n applied.x=0.125"
            until grep -q "\"reports\":$n" "$DACD_VALUES"; do sleep 0.01; done
            cat "$DACD_VALUES" >> "$DACD_RUN_DIR/answers"
        done; echo "$DACD_PARAM_x""#,
    );
    let _daemon = lab.serve();
    lab.text(&format!("{RUN} --workers 2 {SCRIPT}"));
    let study = lab.client().join("s").unwrap();
    let steered = study.runs().unwrap().into_iter().find(|run| run.policy.is_some()).unwrap();
    let exchanges = study.reports(steered.id).unwrap();
    let answers = read(folder(&lab, steered.id.0).join("answers"));
    assert_eq!((exchanges.len(), steered.applied["x"].as_f64()), (3, Some(0.125)));
    for (exchange, answer) in exchanges.iter().zip(answers.lines()) {
        assert_eq!(exchange.report.metrics["loss"], exchange.report.step as f64);
        assert!(answer.contains(&serde_json::to_string(&exchange.sent).unwrap()), "{answer}");
    }
}

#[test]
fn a_failed_run_says_why() {
    let lab = lab(
        7,
        "case $DACD_RUN_ID in
            0) echo 1;;
            1) echo 1; echo 'out of memory' >&2; exit 3;;
            2) echo 1; echo done;;
            3) echo 'dacd:report step=1 loss=0,5'; sleep 600;;
            4) echo dacd:finish score=1; echo dacd:finish score=2;;
            5) kill -KILL $$;;
            6) echo NaN;;
        esac",
    );
    lab.text(&format!("{RUN} --grace 1 {SCRIPT}"));
    let causes = [
        "exit status: 3. Its standard error ends:\nout of memory",
        "no score: its standard output ends with \"done\"",
        "loss is not a number",
        "the score 1 already",
        "SIGKILL",
        "the score was NaN",
    ];
    assert_eq!(count(&lab.json("runs s"), "failed"), causes.len());
    for (run, expected) in runs(&lab)[1..].iter().zip(causes) {
        assert!(run["cause"].as_str().unwrap().contains(expected), "{run}");
    }
}

#[test]
fn a_command_that_always_crashes_is_stopped_and_its_error_shown() {
    let lab = lab(100, "echo 'No module named torch' >&2; exit 1");
    assert!(lab.error(&format!("{RUN} {SCRIPT}")).contains("No module named torch"));
    assert_eq!(runs(&lab).len(), 5);
    lab.error(&format!("{RUN} --workers 4 --crashes 2 {SCRIPT}"));
    assert!((7..=10).contains(&runs(&lab).len()));
}

#[test]
fn quick_crashes_do_not_condemn_a_command_whose_slow_run_works() {
    let lab = lab(
        7,
        r#"touch ran.$DACD_RUN_ID; [ $DACD_RUN_ID = 0 ] || exit 1
        until [ -e ran.1 ] && [ ! -e "$DACD_RUN_DIR/../1/.unfinished" ]; do sleep 0.01; done; echo 1"#,
    );
    lab.text(&format!("{RUN} --workers 2 --crashes 2 {SCRIPT}"));
    assert_eq!(runs(&lab).len(), 7);
}

#[test]
fn divergence_is_no_crash() {
    let lab = lab(7, "echo nan");
    lab.text(&format!("{RUN} {SCRIPT}"));
    assert_eq!(count(&lab.json("runs s"), "failed"), 7);
}

#[test]
fn a_command_that_cannot_start_spends_no_budget() {
    let lab = lab(4, "");
    for program in ["./absent", "./script.sh"] {
        let error = lab.error(&format!("{RUN} -- {program}"));
        assert!(error.contains(&format!("cannot start \"{program}\"")), "{error}");
    }
    let study = lab.json("show s");
    assert_eq!((&study["finished"], &study["running"]), (&json!(0), &json!(0)));
}

#[test]
fn no_process_outlives_a_run_that_ends_well() {
    let lab = lab(1, &format!("{BROOD} printf 0.5"));
    lab.text(&format!("{RUN} {SCRIPT}"));
    assert_eq!(runs(&lab)[0]["score"], 0.5);
    await_no_brood(&lab);
}

#[test]
fn a_run_over_its_time_fails_and_no_process_outlives_it() {
    let lab = lab(1, &format!("trap '' TERM; echo 1; {BROOD} wait"));
    lab.write("pids", "");
    lab.error(&format!("{RUN} --timeout 0.5 --grace 0.1 {SCRIPT}"));
    assert_eq!(runs(&lab)[0]["cause"], "it timed out after 0.5 s");
    await_no_brood(&lab);
}

#[test]
fn no_process_outlives_a_killed_dacd() {
    let lab = lab(1, &format!("{BROOD} wait"));
    let dacd = lab.spawn(&format!("{RUN} {SCRIPT}"));
    await_file(&lab, "ready");
    dacd.signal(Signal::KILL);
    await_no_brood(&lab);
}

#[test]
fn a_signal_is_passed_on_and_a_wrapped_trainer_has_time_to_save() {
    for (signal, name) in [(Signal::INT, "INT"), (Signal::TERM, "TERM")] {
        let lab = lab(1, "sh trainer.sh > /dev/null 2>&1; echo 1");
        let save = format!("trap 'sleep 0.2; touch saved; exit' {name}");
        lab.write("trainer.sh", &format!("{save}; touch ready; while :; do sleep 0.05; done"));
        let mut dacd = lab.spawn(&format!("{RUN} --workers 2 {SCRIPT}"));
        await_file(&lab, "ready");
        dacd.signal(signal);
        assert_eq!(dacd.exit_code(), Some(130));
        assert!(lab.path("saved").exists(), "{name}");
        assert_eq!(runs(&lab)[0]["state"], "interrupted");
    }
}

#[test]
fn a_batch_system_that_signals_the_wrapper_first_still_only_interrupts() {
    let lab = lab(1, "sh trainer.sh $PPID > /dev/null 2>&1 & wait");
    lab.write(
        "trainer.sh",
        "trap 'sleep 0.2; touch saved; exit' TERM
        kill $PPID; while [ -e /proc/$PPID ]; do sleep 0.01; done
        kill $1; while :; do sleep 0.05; done",
    );
    assert_eq!(lab.spawn(&format!("{RUN} {SCRIPT}")).exit_code(), Some(130));
    assert!(lab.path("saved").exists());
    assert_eq!(runs(&lab)[0]["state"], "interrupted");
}

#[test]
fn a_folder_is_kept_for_its_unfinished_run_and_for_no_other() {
    let lab = lab(
        1,
        r#"if [ -e "$DACD_RUN_DIR/checkpoint" ]; then echo resumed; echo 2; exit; fi
        [ -e ready ] && echo 1 && exit
        echo began; touch "$DACD_RUN_DIR/checkpoint" ready; exec sleep 600"#,
    );
    // The same spec hands out the same first run in every history.
    let run = |data: &str| format!("{RUN} --data {data} --out out {SCRIPT}");
    let mut dacd = lab.spawn(&run("first"));
    await_file(&lab, "ready");
    dacd.signal(Signal::TERM);
    assert_eq!(dacd.exit_code(), Some(130));
    lab.text(&run("second"));
    let log = "$ sh script.sh\nbegan\n$ sh script.sh\nresumed\n2\n";
    assert_eq!(read(lab.path("out/s/0/output.log")), log);

    lab.text(&run("third"));
    assert_eq!(lab.json("runs s --data third")[0]["score"], 1.0);
    assert_eq!(read(lab.path("out/s/0.old1/output.log")), log);
}

#[test]
fn any_study_name_gets_one_folder_of_its_own() {
    let lab = Lab::new();
    let names = ["..", ".", "../up", "a/b", "a b", "a_b", &"/".repeat(128)];
    for name in names {
        lab.write("study.toml", &format!("name = '{name}'\nruns = 1\nspace.x.choices = [1]"));
        lab.text(&format!("{RUN} --out out -- echo {{x}}"));
    }
    let folders = fs::read_dir(lab.path("out")).unwrap().map(|entry| entry.unwrap().path());
    assert_eq!(folders.filter(|path| path.join("0/output.log").exists()).count(), names.len());
}

#[test]
#[ignore = "needs Python"]
fn the_python_example_is_steered_without_flushing() {
    let (lab, example) = (Lab::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/examples/command"));
    let mut command = lab.command("run --workers 2 --timeout 60");
    command.env_remove("PYTHONUNBUFFERED").arg(format!("{example}/study.toml"));
    command.args(["--", "python3", &format!("{example}/train.py")]);
    succeed(command.args(["--momentum={momentum}", "--seed={seed}", "--steps={steps}"]));
    let study = lab.json("show descent");
    assert!(study["failed"] == 0 && study["score"].as_f64().unwrap() < 0.1, "{study}");
}

#[test]
fn a_stopped_program_finishes_with_its_own_score_or_else_the_last_it_reported() {
    let report = "while :; do echo 'dacd:report step=1 score=0.25'; echo 'dacd:report step=2'";
    let listening = r#"echo 'dacd:report step=1 score=0.25'; n=1
        until grep -q '"stop":true' "$DACD_VALUES"; do
            n=$((n + 1)); echo "dacd:report step=$n"
            until grep -q "\"reports\":$n," "$DACD_VALUES"; do sleep 0.02; done
        done; echo 'dacd:report step=99999 score=0.4'; sleep 0.2; echo 'dacd:finish score=0.5'"#;
    for (script, score) in [(listening, 0.5), (&format!("{report}; sleep 0.05; done"), 0.25)] {
        let lab = lab(1, script);
        let _daemon = lab.serve();
        let mut runner = lab.spawn(&format!("{RUN} --grace 600 {SCRIPT}"));
        until("it has a run", || lab.json("status")["running"] == 1);
        lab.text("stop s 0");
        assert_eq!(runner.exit_code(), Some(0));
        assert_eq!(
            [&runs(&lab)[0]["state"], &runs(&lab)[0]["score"]],
            [&json!("stopped"), &json!(score)]
        );
    }
}

const POPULATION: &str = "runs = 24\nsteps = 4\nlearner = 'pbt'\ngenerations = 4
    space.x = { low = 0.0, high = 1.0, dynamic = true }";

/// Its state is a number that grows by `x` in each step. It logs what it saves and loads.
const MEMBER: &str = r#"
    field() { sed -n "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/p" "$DACD_VALUES"; }
    state=0
    for step in 0 1 2 3; do
        echo "dacd:report step=$step score=$state"
        until [ "$(field reports)" = $((step + 1)) ]; do sleep 0.005; done
        save=$(field save) load=$(field load)
        if [ "$save" != null ] && [ -z "$FORGET" ]; then
            echo $state > "$save"; echo "$step $state $(field member)" >> saved
            [ $step = 2 ] && echo dacd:checkpointed
        fi
        if [ "$load" != null ]; then
            state=$(cat "$load"); echo "$step $state $(field member)" >> loaded
        fi
        state=$(awk "BEGIN { print $state + $(field x) }")
    done
    echo $state"#;

#[test]
fn members_load_what_others_saved_at_the_same_step() {
    let lab = lab_with(POPULATION, MEMBER);
    let own = lab.path("out/s/checkpoints");
    std::fs::create_dir_all(&own).unwrap();
    lab.text(&format!("{RUN} --workers 3 --out out {SCRIPT}"));
    let [saved, loaded] = ["saved", "loaded"].map(|log| read(lab.path(log)));
    assert!(loaded.lines().all(|line| line.ends_with("true") && saved.lines().any(|l| l == line)));
    assert_eq!(count(&lab.json("runs s"), "failed"), 0);
    assert!(own.exists() && !lab.path("out/s/.dacd-checkpoints").exists());
}

#[test]
fn a_program_that_does_not_save_is_told_so_and_spends_no_member() {
    let lab = lab_with(POPULATION, MEMBER);
    let error = lab.error(&format!("{RUN} -- env FORGET=1 sh script.sh"));
    assert!(error.contains("went on without saving"), "{error}");
    assert_eq!(["interrupted", "failed"].map(|state| count(&lab.json("runs s"), state)), [1, 0]);
    lab.text(&format!("{RUN} {SCRIPT}"));
}

#[test]
fn options_for_an_inactive_parameter_are_left_out() {
    let keys = "runs = 2\nsampler = 'grid'\nspace.kind = { choices = ['a', 'b'] }
        space.m = { choices = [7], when = { kind = 'a' } }";
    let lab = lab_with(keys, r#"printf '%s,' "$@" "${DACD_PARAM_m-unset}" > $1; echo 1"#);
    lab.text(&format!(
        "{RUN} {SCRIPT} {{kind}} {{m}} --m {{m}} -q --m={{m}} x opt.m={{m}} -v m={{m}} x{{m}}"
    ));
    assert_eq!(read(lab.path("a")), "a,7,--m,7,-q,--m=7,x,opt.m=7,-v,m=7,x7,7,");
    assert_eq!(read(lab.path("b")), "b,,-q,x,x,unset,");
}
