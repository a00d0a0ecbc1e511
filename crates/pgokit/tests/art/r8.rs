//! Rules in the names of the source, for apps that R8 has changed.

use super::Folder;

const OPTIMIZED: &str = "compile --apk r8/app.apk --map r8/mapping.txt -o out.prof r8/rules.txt";

fn compiled(folder: &Folder, apk: &str) -> String {
    folder.ok(&format!("dump out.prof --apk {apk} --format rules"))
}

#[test]
fn a_synthesized_outer_frame_is_not_the_methods_name() {
    let folder = Folder::new();
    let report =
        folder.ok("compile --apk shrunk.apk --map r8/wrapped.map -o out.prof r8/wrapped.txt");
    assert!(report.contains("matched 1 of 1"), "{report}");
    assert_eq!(compiled(&folder, "shrunk.apk"), "HSPLa/a;->a(La/b;I)I\n");
}

#[test]
fn a_merged_class_preloads_the_class_that_took_it_in() {
    let folder = Folder::new();
    let report = folder
        .ok("compile --strict --apk shrunk.apk --map r8/merged.map -o out.prof r8/merged.txt");
    assert!(report.contains("merged into org.tunes.Player"), "{report}");
    assert_eq!(compiled(&folder, "shrunk.apk"), "La/a;\nHSPLa/a;->b()V\n");
}

#[test]
fn rules_that_r8_has_rewritten_are_taken_as_they_are() {
    let report = Folder::new().ok("compile --apk shrunk.aab -o out.prof r8/rewritten.txt");
    assert!(report.contains("matched 2 of 2"), "{report}");
}

#[test]
fn outlines_holders_and_superclasses_follow_a_method_in() {
    let folder = Folder::new();
    folder.ok(OPTIMIZED);
    assert_eq!(
        compiled(&folder, "r8/app.apk"),
        "La/a;\nHSPLa/a;->a()V\nLa/b;\nLa/c;\nHSPLa/c;->a()V\n"
    );
}

#[test]
fn only_stale_rules_count_against_a_gate() {
    let folder = Folder::new();
    insta::assert_snapshot!(folder.transcript(&[&format!("{OPTIMIZED} --min-match 80")]));
    assert!(
        folder
            .fails(&format!("{OPTIMIZED} --min-match 81"))
            .contains("stale rules: 1 of 5")
    );
}

#[test]
fn a_profile_is_carried_to_the_next_release_by_name() {
    let folder = Folder::new();
    folder.ok("carry app.apk --apk app-next.apk -o out.prof");
    assert_eq!(
        compiled(&folder, "app-next.apk"),
        folder.ok("dump app.apk --format rules")
    );
    folder.ok("carry shrunk.aab --apk app.apk -o out.prof");
    // R8 merged `Queue` into `Player`, so the old class stands for both.
    let carried = compiled(&folder, "app.apk").replace("Lorg/tunes/ui/Queue;\n", "");
    assert_eq!(carried, folder.ok("dump shrunk.aab --format rules"));
    assert!(
        folder
            .fails("carry devices/car.prof --from-apk app-next.apk --apk app.apk -o out.prof")
            .contains("checksum")
    );
}
