//! Search by meaning, with models small enough to write here.

use std::{fs, thread, time::Duration};

use rusqlite::Connection;
use safetensors::{Dtype, tensor::TensorView};

use super::*;

pub(super) const WIDTH: usize = 8;
const VOCABULARY: [&str; 12] =
    ["[UNK]", "[CLS]", "[SEP]", ".", "car", "automobile", "doctor", "physician", "dog", "hound", "##s", "note"];

pub(super) fn config() -> Value {
    json!({
        "hidden_act": "gelu", "hidden_size": WIDTH, "intermediate_size": 12, "layer_norm_eps": 1e-12,
        "max_position_embeddings": 16, "num_attention_heads": 2, "num_hidden_layers": 2, "type_vocab_size": 2,
        "vocab_size": VOCABULARY.len(),
    })
}

fn write_model(beakr: &Sandbox, folder: &str, weight: impl Fn(&str, usize) -> f32) {
    write_bert(beakr, folder, config(), &[], weight);
}

/// Writes a BERT of two layers, and a `head` of dense layers, each with the number of its outputs. `weight` gives each
/// number from its tensor's name and its place, less 1 for a norm's gain.
pub(super) fn write_bert(
    beakr: &Sandbox,
    folder: &str,
    config: Value,
    head: &[(&str, usize)],
    weight: impl Fn(&str, usize) -> f32,
) {
    let mut parts = vec![("embeddings.LayerNorm".to_owned(), vec![WIDTH])];
    parts.extend(head.iter().map(|(part, outputs)| (part.to_string(), vec![*outputs, WIDTH])));
    for layer in 0..2 {
        let square = ["self.query", "self.key", "self.value", "output.dense"];
        let square = square.map(|part| (format!("attention.{part}"), vec![WIDTH, WIDTH]));
        let others = [
            ("attention.output.LayerNorm".into(), vec![WIDTH]),
            ("intermediate.dense".into(), vec![12, WIDTH]),
            ("output.dense".into(), vec![WIDTH, 12]),
            ("output.LayerNorm".into(), vec![WIDTH]),
        ];
        parts.extend(
            square.into_iter().chain(others).map(|(part, shape)| (format!("encoder.layer.{layer}.{part}"), shape)),
        );
    }
    let positions = config["max_position_embeddings"].as_u64().unwrap() as usize;
    let tables = [("word", VOCABULARY.len()), ("position", positions), ("token_type", 2)];
    let mut shapes =
        tables.map(|(kind, rows)| (format!("embeddings.{kind}_embeddings.weight"), vec![rows, WIDTH])).to_vec();
    for (part, shape) in parts {
        shapes.extend([(format!("{part}.bias"), vec![shape[0]]), (format!("{part}.weight"), shape)]);
    }
    let bytes = Vec::from_iter(shapes.iter().map(|(name, shape)| {
        let number = |at| weight(name, at) + f32::from(name.ends_with("LayerNorm.weight"));
        (0..shape.iter().product()).flat_map(|at| number(at).to_le_bytes()).collect::<Vec<_>>()
    }));
    let views = shapes.into_iter().zip(&bytes);
    let views = views.map(|((name, shape), bytes)| (name, TensorView::new(Dtype::F32, shape, bytes).unwrap()));
    beakr.write(format!("{folder}/model.safetensors"), safetensors::serialize(views, None).unwrap());
    beakr.write(format!("{folder}/config.json"), config.to_string());
    beakr.write(format!("{folder}/vocab.txt"), VOCABULARY.join("\n") + "\n");
}

/// Its layers do nothing, and each pair of synonyms has a direction of its own.
pub(super) fn synonyms(name: &str, at: usize) -> f32 {
    match (at / WIDTH, at % WIDTH) {
        (word @ 4..10, column) if name.contains("word") && column / 2 == word / 2 - 2 => [1.0, -1.0][column % 2],
        _ => 0.0,
    }
}

/// A machine with two files, and the model of synonyms ready in `thesaurus`.
fn with_files() -> Sandbox {
    let beakr = machine();
    write_model(&beakr, "thesaurus", synonyms);
    beakr.write("docs/a.md", "The automobile is parked outside.");
    beakr.write("docs/b.md", "A physician visits on Friday.");
    beakr.run("upload docs").ok();
    beakr
}

#[track_caller]
pub(super) fn found(beakr: &Sandbox, question: &str) -> String {
    each(&beakr.run(&format!("documents search '{question}' --json")).json()["results"], "filename").join(" ")
}

#[test]
fn a_model_finds_other_words_until_it_is_removed() {
    let beakr = with_files();
    assert_eq!(found(&beakr, "car"), "");
    assert_has(&beakr.run("local model").ok(), "keywords alone");

    let status = beakr.run("local model thesaurus --json").json();
    assert_eq!(status, json!({"model": "thesaurus", "embedded": 2, "waiting": 0}));
    fs::remove_dir_all(beakr.path("thesaurus")).unwrap();
    assert_eq!([found(&beakr, "Cars?"), found(&beakr, "doctor"), found(&beakr, "Friday")], ["a.md", "b.md", "b.md"]);
    let answer = beakr.run("research car --json").json();
    assert_has(text(&answer["text"]), "The automobile is parked outside.");
    assert_eq!(answer["engine"], "local-hybrid");
    assert_has(&beakr.run("research dog").ok(), "Nothing in Knowledge matches");

    assert_eq!(beakr.run("local model --off --json").json(), json!({"model": null, "embedded": 0, "waiting": 0}));
    assert_eq!([found(&beakr, "car"), found(&beakr, "automobile")], ["", "a.md"]);
}

#[test]
fn keywords_and_the_rest_of_a_document_decide_between_equally_near_passages() {
    let beakr = with_files();
    beakr.run("local model thesaurus").ok();
    // Worst first, as a tie would go to the older passage.
    let files =
        [("aside", "## One\n\nAn automobile.\n\n## Two\n\nA hound."), ("a", "An automobile."), ("exact", "A car.")];
    for (name, content) in files {
        beakr.write(format!("docs/{name}.md"), content);
        beakr.run("upload docs").ok();
    }
    assert_eq!(found(&beakr, "car"), "exact.md a.md aside.md");
}

#[test]
fn vectors_follow_their_files_and_pages_and_stay_in_their_project() {
    let beakr = with_files();
    beakr.run("local model thesaurus").ok();
    beakr.write("docs/b.md", "The hound sleeps.");
    beakr.run("upload docs").ok();
    assert_eq!([found(&beakr, "doctor"), found(&beakr, "dog")], ["", "b.md"]);

    let id = beakr.run(r#"files ls --jq '.[] | select(.title == "b.md") | .id'"#).ok();
    beakr.run(&format!("files rm {id} --yes")).ok();
    assert_eq!(found(&beakr, "dog"), "");

    beakr.run("projects create Other").ok();
    assert_has(&beakr.run("research car -P Other").ok(), "Nothing in Knowledge matches");

    let server = Server::start(&beakr);
    server.api.write(json!({"action": "new", "title": "Kim", "sections": [{"title": "Work", "body": "A physician."}]}));
    beakr.run("local model --resume").ok();
    assert_has(&beakr.run("research doctor").ok(), "A physician.");
    assert_eq!(beakr.run("local model --json").json()["embedded"], 2);
}

#[test]
fn embedding_holds_up_only_a_command_that_asks_to_wait_and_goes_on_by_itself() {
    let beakr = with_files();
    beakr.run("local model thesaurus").ok();
    let turn = fs::File::create(beakr.home(".beakr/local/beakr.model.lock")).unwrap();
    turn.lock().unwrap();
    beakr.write("c.md", "The hound has a kennel.");
    beakr.run("upload c.md").ok();
    assert_eq!([found(&beakr, "dog"), found(&beakr, "kennel car")], ["", "c.md a.md"]);
    assert_has(text(&beakr.run("research dog --json").json()["not_checked"]), "The meaning of 1 passage");
    assert_has(&beakr.run("local model").ok(), "2 of 3.\nnext: beakr local model --resume");

    drop(turn);
    let db = Connection::open(beakr.home(DATABASE)).unwrap();
    let embedded = (0..3000).any(|_| {
        thread::sleep(Duration::from_millis(20));
        db.query_row("SELECT NOT EXISTS (SELECT 1 FROM unembedded)", [], |row| row.get(0)).unwrap_or(false)
    });
    assert!(embedded);
    assert_eq!(found(&beakr, "dog"), "c.md");

    (0..9).for_each(|number| _ = beakr.write(format!("more/{number}.md"), "A doctor."));
    beakr.run("upload more --wait").ok();
    assert_eq!(beakr.run("local model --json").json()["waiting"], 0);
}

#[test]
fn a_folder_is_used_as_it_declares_or_refused_by_name() {
    let beakr = with_files();
    let declare = |file: &str, content: Value| {
        _ = fs::remove_dir_all(beakr.path("declared"));
        write_model(&beakr, "declared", synonyms);
        beakr.write(format!("declared/{file}"), content.to_string());
        beakr.run("local model declared")
    };
    for (file, content, question, expected) in [
        ("tokenizer_config.json", json!({"do_lower_case": true}), "CAR", "a.md"),
        ("tokenizer_config.json", json!({"do_lower_case": false}), "CAR", ""),
        ("config_sentence_transformers.json", json!({"prompts": {"query": "doctor: "}}), "who", "b.md"),
        // The first row, and the first word of a passage, have no meaning in this model.
        ("1_Pooling/config.json", json!({"pooling_mode_cls_token": true}), "car", ""),
        ("sentence_bert_config.json", json!({"max_seq_length": 3}), "car", ""),
    ] {
        declare(file, content).ok();
        assert_eq!(found(&beakr, question), expected, "{file}");
    }
    for (file, content, message) in [
        ("1_Pooling/config.json", json!({"pooling_mode_lasttoken": true}), "lasttoken"),
        ("modules.json", json!([{"type": "sentence_transformers.models.Dense"}]), "the module Dense"),
        ("config.json", json!({"model_type": "mpnet"}), "mpnet"),
        ("tokenizer.json", json!({"model": {"type": "BPE"}}), "BPE"),
    ] {
        declare(file, content).fails(2, message);
    }
}

#[test]
fn a_model_is_downloaded_when_that_is_asked_for() {
    let hub = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let beakr = with_files().env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap()));
    reranking::write_reranker(&beakr, "reranker");
    reranking::write_reader(&beakr, "reader");
    let folders = [
        ("/sentence-transformers/all-MiniLM-L6-v2", beakr.path("thesaurus")),
        ("/cross-encoder/ms-marco-MiniLM-L6-v2", beakr.path("reranker")),
        ("/deepset/tinyroberta-squad2", beakr.path("reader")),
    ];
    thread::spawn(move || {
        for mut stream in hub.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (name, file) = head[0].split(' ').nth(1).unwrap().split_once("/resolve/main/").unwrap();
            let folder = folders.iter().find(|folder| folder.0 == name);
            let body = folder.and_then(|(_, folder)| fs::read(folder.join(file)).ok());
            let (status, body) = body.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            let head = format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n", body.len());
            _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    beakr.run("local model --download --dry-run").ok();
    assert_eq!(found(&beakr, "car"), "");
    let status = beakr.run("local model --download all-MiniLM-L6-v2 --json").json();
    assert_eq!(status, json!({"model": "all-MiniLM-L6-v2", "embedded": 2, "waiting": 0}));
    let status = beakr.run("local model --download --json").json();
    assert_eq!([&status["reranker"], &status["reader"]], ["ms-marco-MiniLM-L6-v2", "tinyroberta-squad2"]);
    beakr.run("local model --download some/other").fails(4, "no config.json");
    beakr.run("local model --download ../up").fails(2, "not the name of a model");
    assert_eq!(found(&beakr, "car"), "a.md");
    assert!(!beakr.home(".beakr/model-download").exists());
}

#[test]
fn a_download_is_held_to_the_hubs_hashes_and_the_token_goes_only_to_the_hub() {
    use beakr_sdk::text::hex;
    use beakr_tests::{Answer, Mock};
    use sha2::{Digest, Sha256};

    let (hub, storage) = (Mock::start(), Mock::start());
    let beakr = with_files().env("HF_ENDPOINT", hub.url()).env("HF_TOKEN", "hf_private");
    let serve = |damaged: &str| {
        hub.reply("GET /o/m/*", Answer::raw(404, "text/plain", ""));
        for file in fs::read_dir(beakr.path("thesaurus")).unwrap().flatten().filter(|file| file.path().is_file()) {
            let (name, mut bytes) = (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap());
            let blob = sha1::Sha1::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(&bytes);
            let (route, large, small) =
                (format!("GET /o/m/resolve/main/{name}"), hex(Sha256::digest(&bytes)), hex(blob.finalize()));
            bytes.extend((name == damaged).then_some(b' '));
            let content = Answer::raw(200, "application/octet-stream", bytes);
            if name == "model.safetensors" {
                let moved = Answer::raw(302, "text/plain", "").header("location", &format!("{}/blob", storage.url()));
                hub.reply(&route, moved.header("x-linked-etag", &format!("\"{large}\"")));
                storage.reply("GET /blob", content.header("etag", &"0".repeat(64)));
            } else {
                hub.reply(&route, content.header("etag", &format!("W/\"{small}\"")));
            }
        }
        beakr.run("local model --download o/m")
    };
    for damaged in ["config.json", "model.safetensors"] {
        serve(damaged).fails(1, &format!("{damaged} does not match the hub's hash"));
        assert_eq!(found(&beakr, "car"), "");
    }
    assert!(!serve("").exits(0).stderr.contains("not checked"));
    assert_eq!(found(&beakr, "car"), "a.md");
    assert!(hub.requests().iter().all(|request| request.header("authorization") == Some("Bearer hf_private")));
    assert!(storage.sent("GET /blob").iter().all(|request| request.header("authorization").is_none()));
}

/// The expected vectors are from candle 0.11's BERT, given the ids from Hugging Face's tokenizers, times 127.
#[test]
fn the_encoder_agrees_with_another_implementation() {
    let beakr = machine();
    write_model(&beakr, "dense", |name, at| {
        let seed: usize = name.bytes().map(usize::from).sum();
        (((at * at * 7 + at * seed + seed) % 31) as f32 - 15.0) / 32.0
    });
    beakr.write("note.txt", "Dogs, CARS.");
    beakr.write("doctor.txt", "physician hound ".repeat(20));
    for command in ["upload note.txt", "upload doctor.txt", "local model dense"] {
        beakr.run(command).ok();
    }
    let expected: [[i8; WIDTH]; 2] = [[20, -6, 30, -36, -108, 0, 31, -29], [22, -14, 33, -40, -103, 19, 26, -32]];
    let db = Connection::open(beakr.home(DATABASE)).unwrap();
    for (skip, expected) in (0..).zip(expected) {
        let sql = "SELECT vector FROM vectors ORDER BY passage LIMIT 1 OFFSET ?";
        let actual = db.query_row(sql, [skip], |row| row.get::<_, [u8; WIDTH]>(0)).unwrap().map(u8::cast_signed);
        assert!(actual.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1), "{actual:?} is not {expected:?}");
    }
}

#[test]
fn a_model_that_does_not_fit_is_refused_by_name_and_the_old_one_stays() {
    let beakr = with_files();
    beakr.write("thesaurus/vocab.txt", format!("\u{feff}{}\r\n\r\n", VOCABULARY.join(" \r\n")));
    beakr.write("thesaurus/config.json", format!("\u{feff}{:#}", config()));
    beakr.run("local model thesaurus").ok();

    let with = |name: &str, value: Value| {
        let mut config = config();
        config[name] = value;
        config.to_string()
    };
    let cases = [
        ("config.json", "{}".into(), "config.json: missing field"),
        ("config.json", with("hidden_act", json!("relu")), "must be \"gelu\""),
        ("config.json", with("num_attention_heads", json!(0)), "do not divide"),
        ("config.json", with("num_hidden_layers", json!(1_u64 << 40)), "more than 48 layers"),
        ("config.json", with("num_hidden_layers", json!(3)), "lacks encoder.layer.2."),
        ("config.json", with("intermediate_size", json!(6)), "is F32 [12], not F32 [6]"),
        ("vocab.txt", VOCABULARY[1..].join("\n"), "11 lines where config.json says 12"),
        ("vocab.txt", VOCABULARY.join("\n").replace("[SEP]", "</s>"), "lacks [SEP]"),
        ("model.safetensors", "version https://git-lfs.example/spec/v1".into(), "Cannot use"),
    ];
    for (file, content, message) in cases {
        write_model(&beakr, "bad", synonyms);
        beakr.write(format!("bad/{file}"), content);
        beakr.run("local model bad").fails(2, message);
    }
    write_model(&beakr, "bad", |_, _| f32::NAN);
    beakr.run("local model bad").fails(2, "not a number");
    beakr.run("local model nowhere").fails(4, "config.json");
    beakr.run("local model --off --read-only").fails(2, "read-only");
    beakr.run("local model --off --dry-run").ok();
    assert_eq!(found(&beakr, "car"), "a.md");
}
