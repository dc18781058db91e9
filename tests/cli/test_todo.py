def test_depends_on_and_parent_both_name_dependencies(world):
    world.copair("todo", "init")
    for task_id in ("T-1", "T-2"):
        world.copair("todo", "add", "First", "--id", task_id)
    added = world.copair("todo", "add", "Last", "--depends-on", "T-1", "--parent", "T-2", "--json").json
    assert added["dependencies"] == ["T-1", "T-2"]
    edited = world.copair("todo", "edit", added["id"], "--depends-on", "T-2", "--json").json
    assert edited["dependencies"] == ["T-2"]
