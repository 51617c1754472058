//! Each kind of hook, on static, virtual, constructor and synchronized methods.

use dexlathe_tests::need;

use crate::support::{assert_prints, programs};

#[track_caller]
fn check(rules: &str, scenario: &str, expected: &str) {
    let programs = need!(programs());
    assert_prints(programs, &programs.join("app.dex"), rules, &[scenario], expected);
}

/// The hooks call `Account.toString`, which has them too.
#[test]
fn hooks_see_the_arguments_as_they_came_and_do_not_trigger_themselves() {
    let rules = "[[hook]]
        methods = 'app.Account'
        before = 'hooks.Spy.enter(name, this, args)'
        after_returning = 'hooks.Spy.leave(name, args, result)'
        after_throwing = 'hooks.Spy.fail(name, this, args, exception)'";
    let expected = "
        enter <init> Account(0) [5]
        leave <init> [5] null
        enter deposit Account(5) [8589934592]
        leave deposit [8589934592] 8589934597
        8589934597
        enter withdraw Account(5) [2]
        leave withdraw [2] 3
        3
        enter interest null [100, 0.25, 2]
        leave interest [100, 0.25, 2] 50.0
        50.0
        enter bank null []
        leave bank [] own
        own
        enter withdraw Account(3) [9]
        fail withdraw Account(0) [9] empty
        caught empty, locked: false
        enter <init> Account(0) [-1]
        fail <init> null [-1] negative
        caught negative";
    check(rules, "account", expected);
}

#[test]
fn typed_hooks_change_results_from_the_last_rule_to_the_first() {
    let rules = "[[hook]]
        methods = ['Account.deposit', 'Account.withdraw', 'Account.bank']
        after_returning = 'hooks.Spy.changed(result)'
        [[hook]]
        methods = 'Account.deposit'
        after_returning = 'hooks.Spy.bonus'
        [[hook]]
        methods = 'Account.interest'
        after_returning = 'hooks.Spy.rounded'
        [[hook]]
        methods = 'Account'
        after_throwing = 'hooks.Spy.illegalState(exception)'";
    let expected = "
        -8589934598
        -3
        100 at 0.25 for 2
        50.5
        own!
        illegal state: empty
        caught empty, locked: false
        caught negative";
    check(rules, "account", expected);
}

#[test]
fn a_replacement_holds_the_lock_and_can_call_the_original() {
    let rules = "[[hook]]
        methods = 'Account.<init>'
        replace = 'hooks.Spy.open'
        [[hook]]
        methods = 'Account.deposit'
        replace = 'hooks.Spy.depositTwice'
        [[hook]]
        methods = 'Account.withdraw'
        replace = 'hooks.Spy.instead(name, this, args)'
        after_returning = 'hooks.Spy.changed(result)'
        [[hook]]
        methods = 'Account.interest'
        replace = 'hooks.Spy.noInterest'
        [[hook]]
        methods = 'Account.bank'
        replace = 'hooks.Spy.otherText'";
    let expected = "
        17179869194
        withdraw [2] locked: true
        -17179869184
        0.0
        other, locked: true
        withdraw [9] locked: true";
    check(rules, "account", expected);
}

/// One hook calls the app, which calls `Log.d` in its turn.
#[test]
fn redirects_take_over_calls_but_not_those_of_super() {
    let rules = "[[hook]]
        calls = 'android.util.Log.d'
        redirect = 'hooks.Spy.debug'
        [[hook]]
        calls = 'new Thread'
        methods = 'Main.calls'
        redirect = 'hooks.Spy.thread(caller, args...)'
        [[hook]]
        calls = 'java.lang.Thread.run'
        redirect = 'hooks.Spy.run(name, this)'";
    let expected = "
        D/note: redirected plain
        7
        D/TAG: with cause (why)
        I/tag: kept
        own from calls
        job
        calling java.lang.Thread.run()
        job runs";
    check(rules, "calls", expected);
}

/// With a handler that read the argument, ART would abort at the null array. With one that caught the overflow,
/// this would take minutes.
#[test]
fn after_throwing_survives_a_null_array_in_a_hot_loop_and_lets_an_overflow_pass() {
    let rules = "[[hook]]
        methods = 'Main.sum'
        after_throwing = 'hooks.Spy.failed(name, arg1, exception)'
        [[hook]]
        methods = ['Main.ping', 'Main.pong', 'Main.plainError']
        after_throwing = 'hooks.Spy.failed(name)'";
    let expected = "
        app.Main.sum(int[],int) 30000000 java.lang.NullPointerException
        null array
        overflow
        app.Main.plainError()
        error";
    check(rules, "failures", expected);
}
