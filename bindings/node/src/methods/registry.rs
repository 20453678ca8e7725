//! The methods of the registry.

use openclaw_mcp_core::ports::{ApprovalAnswer, HeldCall};
use openclaw_mcp_core::{
    ActivityQuery, ActivityRecord, Client, DoctorOptions, DoctorReport, FoundConfig, GuardChange,
    GuardReport, Guards, HistoryEntry, ImportOptions, ImportReport, IndexInput, IndexMatches,
    Listing, LogLine, LogQuery, LoginOptions, MergeReport, OpenClawMcp, Overview, PendingLogin,
    PinChange, PinReview, ProbeReport, Probing, Projection, ProjectionOptions, Publication,
    PublishOptions, RememberedFile, Requester, Saved, SavedSecret, Secret, SecretListing, Secrets,
    SectionText, ServerDefinition, ServerPatch, StatusReport, SyncOptions, SyncReport, SyncedFile,
    ToolSelection, Undone,
};

use crate::draft::IndexOptions;
use crate::table::table;

table!((mcp: OpenClawMcp, _) {
    /// The saved servers as authored, with secrets masked unless asked for.
    list(secrets: Option<Secrets>) -> Listing {
        mcp.list(None, secrets.unwrap_or_default()).await?
    }

    /// One server's definition.
    show(name: String, secrets: Option<Secrets>) -> ServerDefinition {
        mcp.show(&name, secrets.unwrap_or_default()).await?
    }

    /// Saves a new server, after a probe unless that is skipped.
    add(name: String, definition: ServerDefinition, probing: Option<Probing>) -> Saved {
        mcp.add(&name, definition, probing.unwrap_or(Probing::First)).await?
    }

    /// Saves a server in place of any that has its name.
    set(name: String, definition: ServerDefinition) -> Saved {
        mcp.set(&name, definition).await?
    }

    /// Changes single settings of a server.
    configure(name: String, patch: ServerPatch, probing: Option<Probing>) -> Saved {
        mcp.configure(&name, &patch, probing.unwrap_or(Probing::Skip)).await?
    }

    /// Changes which of a server's tools are offered.
    select_tools(name: String, selection: ToolSelection) -> Saved {
        mcp.select_tools(&name, &selection).await?
    }

    /// Removes a server and its login.
    unset(name: String) -> Saved {
        mcp.unset(&name).await?
    }

    /// How each server would be reached, without connecting.
    status() -> StatusReport {
        mcp.status().await?
    }

    /// What keeps servers from working.
    doctor(options: Option<DoctorOptions>) -> DoctorReport {
        mcp.doctor(&options.unwrap_or_default()).await?
    }

    /// Connects to one server or all, and reports what they offer.
    probe(name: Option<String>) -> ProbeReport {
        mcp.probe(name.as_deref()).await?
    }

    /// The registry in another client's terms.
    project(client: Client, options: Option<ProjectionOptions>) -> Projection {
        mcp.project(client, &options.unwrap_or_default()).await?
    }

    /// The other clients whose files are on this machine.
    find_clients() -> Vec<FoundConfig> {
        mcp.find_clients().await
    }

    /// Brings another client's servers into the registry.
    import_from(client: Client, options: Option<ImportOptions>) -> ImportReport {
        mcp.import(client, &options.unwrap_or_default()).await?
    }

    /// Starts a login. Null if refreshing the stored one was enough.
    begin_login(name: String, options: Option<LoginOptions>) -> Option<PendingLogin> {
        mcp.begin_login(&name, &options.unwrap_or_default()).await?
    }

    /// Finishes a login with its code, or the whole URL that the browser returned to.
    complete_login(name: String, code_or_url: String, requester: Option<Requester>) -> () {
        mcp.complete_login(&name, &code_or_url, requester.as_ref()).await?
    }

    /// Clears a login.
    logout(name: String, requester: Option<Requester>) -> () {
        mcp.logout(&name, requester.as_ref()).await?
    }

    /// The reports of `status` and `doctor` in one, without connecting.
    overview() -> Overview {
        mcp.overview().await?
    }

    /// Begins a login again after finishing it has failed, if that can help.
    retry_login(name: String, options: Option<LoginOptions>) -> Option<PendingLogin> {
        mcp.retry_login(&name, &options.unwrap_or_default()).await?
    }

    /// Renames a server, which keeps its settings, comments and logins.
    rename(name: String, to: String) -> Saved {
        mcp.rename(&name, &to).await?
    }

    /// Our changes of the last 30 days that have not been taken back, newest first.
    history() -> Vec<HistoryEntry> {
        mcp.history().await?
    }

    /// Takes back the change with this id, or else the last one.
    undo(id: Option<u64>) -> Undone {
        mcp.undo(id).await?
    }

    /// The `mcp` section as text to edit, with its secrets masked.
    section_text() -> SectionText {
        mcp.section_text().await?
    }

    /// Fails as saving this text would, and saves nothing.
    check_section_text(text: String) -> () {
        mcp.check_section_text(&text).await?
    }

    /// Saves an edited section. A value that is still masked keeps the stored one.
    save_section_text(edited: SectionText) -> () {
        mcp.save_section_text(&edited).await?
    }

    /// Probes a saved server, and saves the transport that it turns out to speak.
    find_transport(name: String) -> ProbeReport {
        mcp.find_transport(&name).await?
    }

    /// Stores the value of `${NAME}` in the state directory's `.env`.
    set_secret(name: String, value: String) -> SavedSecret {
        mcp.set_secret(&name, &Secret::new(value)).await?
    }

    /// Stores a program and its arguments, whose output is `${NAME}`.
    set_secret_command(name: String, words: Vec<String>) -> SavedSecret {
        mcp.set_secret_command(&name, &words).await?
    }

    /// Removes a secret's value or command.
    unset_secret(name: String) -> SavedSecret {
        mcp.unset_secret(&name).await?
    }

    /// The names of the stored secrets, without their values.
    list_secrets() -> SecretListing {
        mcp.list_secrets().await?
    }

    /// Makes a Gateway use the saved servers.
    publish(options: Option<PublishOptions>) -> Publication {
        let options = options.unwrap_or_default();
        mcp.publish(&options.gateway, &options.removed).await?
    }

    /// Makes clients' files match the registry.
    sync(options: Option<SyncOptions>) -> SyncReport {
        mcp.sync(&options.unwrap_or_default()).await?
    }

    /// Every file that is kept in step, and whether it matches the registry.
    remembered_files() -> Vec<RememberedFile> {
        mcp.remembered_files().await?
    }

    /// Syncs one remembered file as it was chosen, and leaves the others alone.
    sync_remembered_file(client: Client, path: String, options: Option<SyncOptions>) -> SyncedFile {
        mcp.sync_remembered_file(client, &path, &options.unwrap_or_default()).await?
    }

    /// The user's own config file of a client, which need not exist.
    file_of(client: Client) -> Option<String> {
        let path = mcp.file_of(client).await;
        path.map(|path| path.display().to_string())
    }

    /// The client by whose rules a file is best imported.
    client_of_file(file: String) -> Client {
        mcp.client_of_file(&file).await?
    }

    /// Merges the registry into a client's own file, or into `file`.
    export_to(
        client: Client,
        options: Option<ProjectionOptions>,
        file: Option<String>,
    ) -> MergeReport {
        let projection = mcp.project(client, &options.unwrap_or_default()).await?;
        mcp.write_projection(&projection, file.as_deref()).await?
    }

    /// Searches the public index of servers.
    search_index(words: String) -> IndexMatches {
        mcp.search_index(&words).await?
    }

    /// The values that a record of the index needs, and that the options do not give.
    index_inputs(id: String, options: Option<IndexOptions>) -> Vec<IndexInput> {
        let IndexOptions { source, values } = options.unwrap_or_default();
        let record = mcp.index_record(&id, source).await?;
        record.missing_values(&values)
    }

    /// The guards of a saved server.
    guards(name: String) -> GuardReport {
        mcp.guards(&name).await?
    }

    /// Changes the guards of a saved server.
    change_guards(name: String, change: GuardChange) -> GuardReport {
        mcp.change_guards(&name, &change).await?
    }

    /// Connects to a pinned server, and says how it differs from its pin.
    pin_changes(name: String) -> Vec<PinChange> {
        mcp.pin_changes(&name).await?
    }

    /// Pins what a pinned server offers now, and gives the changes.
    accept_pin_changes(name: String) -> Vec<PinChange> {
        mcp.accept_pin_changes(&name).await?
    }

    /// Changes a server's guards, and fails with a conflict unless they are still those seen.
    change_seen_guards(name: String, change: GuardChange, seen: Option<Guards>) -> GuardReport {
        mcp.change_seen_guards(&name, &change, seen.as_ref()).await?
    }

    /// How a pinned server differs from its pin, with a digest that accepts just that.
    review_pin(name: String) -> PinReview {
        mcp.review_pin(&name).await?
    }

    /// Pins what a review showed. Fails with a conflict if the server has changed since.
    accept_pin_review(name: String, digest: String) -> Vec<PinChange> {
        mcp.accept_pin_review(&name, &digest).await?
    }

    /// The calls of all processes that wait because nobody could be asked, oldest first.
    held_calls() -> Vec<HeldCall> {
        mcp.held_calls().await?
    }

    /// Allows or refuses one of the held calls.
    answer_held_call(id: String, answer: ApprovalAnswer) -> HeldCall {
        mcp.answer_held_call(&id, answer).await?
    }

    /// The recorded tool calls and decisions of all processes, oldest first.
    activity(query: Option<ActivityQuery>) -> Vec<ActivityRecord> {
        mcp.activity(&query.unwrap_or_default()).await?
    }

    /// What the processes of servers have printed, without secrets and oldest first.
    server_logs(query: Option<LogQuery>) -> Vec<LogLine> {
        mcp.server_logs(&query.unwrap_or_default()).await?
    }

    /// Waits until the calls and logs so far are written, as closing a runtime does.
    flush_records() -> () {
        mcp.flush_records().await
    }

    /// Turns MCP Apps on or off.
    enable_apps(is_enabled: bool) -> () {
        mcp.enable_apps(is_enabled).await?
    }
});
