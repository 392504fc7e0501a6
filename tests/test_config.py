import pytest

from psgnet import InputError, load_config


def test_a_file_changes_only_what_it_names(tmp_path):
    (tmp_path / "c.yaml").write_text("extends: psgnet-s\nmodel: {convrnn: {passes: 5}}")
    config, base = load_config(tmp_path / "c.yaml"), load_config("psgnet-s")
    assert config.model.convrnn.passes == 5
    assert config.model.convrnn.widths == base.model.convrnn.widths
    assert config.training == base.training
    assert [level.affinity for level in config.model.levels] == ["similarity", "cooccurrence"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_with_a_typed_exponent(tmp_path, encoding):
    (tmp_path / "c.yaml").write_bytes("# café\r\ntraining:\r\n  learning_rate: 1e-4\r\n".encode(encoding))
    assert load_config(tmp_path / "c.yaml").training.learning_rate == 0.0001


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("training: {learnin_rate: 1}", "training: unknown key 'learnin_rate'; did you mean 'learning_rate'?"),
        ("modle: {}", "unknown key 'modle'; did you mean 'model'?"),
        ("training: {batch_size: 0}", "training.batch_size: Input should be greater than 0, not 0"),
        ("training: {learning_rate: .nan}", "training.learning_rate: Input should be a finite number"),
        ("model: {levels: [{name: a, affinity: cooccurrence, clustering: merging}]}", "are for later ones"),
        ("extends: psgnet_s", "did you mean 'psgnet-s'?"),
        ("", "has none"),
        ("- a list", "holds 'key: value' lines"),
        ("model: [", "cannot be read as YAML"),
        ("model: !!python/name:math.sqrt", "cannot be read as YAML"),
    ],
)
def test_a_fault_is_one_line_with_the_file(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError) as error:
        load_config(tmp_path / "c.yaml")
    assert str(error.value).startswith(str(tmp_path / "c.yaml"))
    assert message in str(error.value)
    assert "\n" not in str(error.value)
