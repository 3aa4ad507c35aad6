// Validity describes the buffer as it will be once everything planned so far has run. The application's own ordering
// makes that true for its commands. It knows nothing of moves, so those are ordered here: a move comes after all that
// its command comes after, and whatever touches its range comes after the move.
//
// Shared storage is current everywhere. Its validity only says where its pages were last sent, and its moves are copies
// onto themselves, which ask a device to bring the pages before they fault.
//
// Fixed storage is current in one device's memory and nowhere else, since CUDA may write it at any time. It never
// moves.
#include "memory/residency.h"

#include "memory/reclaim.h"
#include "memory/validity.h"
#include "platform/platform.h"

#include <stdlib.h>

// The payload of a command that moves a range from one place to another.
struct move {
    struct tree_node node; // by its start
    size_t reach;          // the greatest end in its subtree
    struct command *command;
    struct residency *residency;
    size_t start, end;
    unsigned from, to;
};

struct residency {
    size_t size;
    char *visible;
    cl_device_id host_provider; // null if the host storage is the application's
    enum memory_kind host_kind;
    bool is_shared;   // every place has the host storage
    unsigned home;    // of fixed storage, or else HOST_PLACE
    bool is_borrowed; // that storage is the application's
    char *_Atomic storage[MAX_PLACES];
    atomic_uint owners;
    atomic_bool is_released; // it has lost its last owner
    size_t released_host_bytes;
    atomic_uint resets[MAX_PLACES]; // that each storage's provider had had before it
    pthread_mutex_t lock;           // of what follows
    struct validity validity;
    struct tree moves; // that have not ended
};

static struct move *move_of(const struct tree_node *node) { return (struct move *)node; }

static size_t reach_of(const struct tree_node *node) { return node ? move_of(node)->reach : 0; }

static void find_reach(struct tree_node *node) {
    move_of(node)->reach = max_size(move_of(node)->end, max_size(reach_of(node->left), reach_of(node->right)));
}

// ---- Storage ----

static cl_int allocate(cl_device_id device, enum memory_kind kind, size_t size, char **address) {
    if (kind != MEMORY_DEVICE) reclaim_excess();
    struct reclaim reclaim = {0};
    cl_int status;
    do status = device->ops->allocate(device, kind, size, address);
    while (status != CL_SUCCESS && reclaim_wait(&reclaim));
    REQUIRE(status == CL_SUCCESS, CL_MEM_OBJECT_ALLOCATION_FAILURE, "cannot allocate %zu bytes for %s: %s", size,
            device->info.name, failure_reason());
    return CL_SUCCESS;
}

static cl_device_id provider_at(const struct residency *residency, unsigned place) {
    if (place == HOST_PLACE) return residency->host_provider;
    return residency->is_borrowed ? NULL : device_at(place);
}

static enum memory_kind kind_at(const struct residency *residency, unsigned place) {
    return place == HOST_PLACE ? residency->host_kind : MEMORY_DEVICE;
}

static void free_storage(const struct residency *residency, unsigned place, char *storage) {
    cl_device_id provider = storage ? provider_at(residency, place) : NULL;
    if (provider && device_resets(provider) == residency->resets[place])
        provider->ops->free(provider, kind_at(residency, place), storage, residency->size);
}

static cl_int find_storage(struct residency *residency, unsigned place, char **address) {
    *address = residency->storage[place];
    if (*address) return CL_SUCCESS;
    char *block;
    TRY(allocate(provider_at(residency, place), kind_at(residency, place), residency->size, &block));
    residency->resets[place] = device_resets(provider_at(residency, place));
    if (atomic_compare_exchange_strong(&residency->storage[place], address, block))
        *address = block;
    else
        free_storage(residency, place, block);
    return CL_SUCCESS;
}

cl_int residency_storage(struct residency *residency, unsigned place, char **address) {
    REQUIRE(residency->home == HOST_PLACE || place == residency->home, CL_INVALID_OPERATION,
            "the memory is shared with CUDA on %s, and cannot be used in place anywhere else",
            device_at(residency->home)->info.name);
    return find_storage(residency, place, address);
}

cl_int residency_host_storage(struct residency *residency, char **address) {
    return find_storage(residency, HOST_PLACE, address);
}

char *residency_visible_address(const struct residency *residency) { return residency->visible; }

cl_int residency_create(size_t size, void *host, cl_device_id provider, enum memory_kind kind,
                        struct residency **residency) {
    struct residency *made = malloc(sizeof *made);
    if (!made) return OUT_OF_MEMORY();
    *made = (struct residency){
        .size = size,
        .host_provider = host ? NULL : provider,
        .host_kind = kind,
        .storage[HOST_PLACE] = host,
        .owners = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .moves.summarise = find_reach,
    };
    // With no GPU the host is the only place, and telling written bytes from others would only lengthen the list.
    bool starts_on_host = host || kind == MEMORY_DEVICE;
    cl_int status = validity_init(&made->validity, size, starts_on_host ? only(HOST_PLACE) : 0);
    if (status == CL_SUCCESS && (host || kind == MEMORY_PINNED))
        status = residency_storage(made, HOST_PLACE, &made->visible);
    if (status == CL_SUCCESS)
        *residency = made;
    else
        residency_free(made);
    return status;
}

cl_int residency_create_shared(size_t size, cl_device_id provider, enum memory_kind kind,
                               struct residency **residency) {
    TRY(residency_create(size, NULL, provider, kind, residency));
    struct residency *made = *residency;
    made->is_shared = true;
    TRY(residency_storage(made, HOST_PLACE, &made->visible));
    for (unsigned place = 0; place < MAX_PLACES; place++)
        atomic_store_explicit(&made->storage[place], made->visible, memory_order_relaxed);
    return CL_SUCCESS;
}

bool residency_is_shared(const struct residency *residency) { return residency->is_shared; }

cl_int residency_fix(struct residency *residency, unsigned place, char *storage) {
    residency->home = place;
    residency->is_borrowed = storage;
    residency->storage[place] = storage;
    residency_set_content(residency, place);
    return find_storage(residency, place, &residency->visible);
}

unsigned residency_home(const struct residency *residency) { return residency->home; }

void residency_add_owner(struct residency *residency) { residency->owners++; }

void residency_drop_owner(struct residency *residency) {
    if (--residency->owners || atomic_exchange(&residency->is_released, true)) return;
    if (residency->host_provider && residency->storage[HOST_PLACE]) residency->released_host_bytes = residency->size;
    reclaim_expect(residency->released_host_bytes);
}

void residency_free(struct residency *residency) {
    unsigned places = residency->is_shared ? HOST_PLACE + 1 : MAX_PLACES;
    for (unsigned place = 0; place < places; place++) free_storage(residency, place, residency->storage[place]);
    if (residency->is_released) reclaim_arrived(residency->released_host_bytes);
    validity_free(&residency->validity);
    free(residency);
}

void residency_set_content(struct residency *residency, unsigned place) {
    validity_set(&residency->validity, 0, residency->size, only(place));
}

// ---- Moves ----

// Makes a command wait for the moves of a range that write to a place, and for all others too if it writes itself.
static cl_int wait_for_moves(const struct tree_node *moves, struct command *command, const struct access *access) {
    if (reach_of(moves) <= access->start) return CL_SUCCESS;
    TRY(wait_for_moves(moves->left, command, access));
    const struct move *move = move_of(moves);
    if (move->start >= access->end) return CL_SUCCESS;
    bool brings_data = move->to == access->place;
    if (access->start < move->end && (brings_data || access_writes(access)))
        TRY(command_depend(command, move->command, brings_data && access->mode != ACCESS_REPLACE));
    return wait_for_moves(moves->right, command, access);
}

static cl_int order_move(struct move *move, const struct command *cause, size_t inherited) {
    for (size_t i = 0; i < inherited; i++) {
        struct command *earlier = cause->dependencies[i].on;
        if (earlier->stage < STAGE_FINISHED) TRY(command_depend(move->command, earlier, false));
    }
    // As an update of its source, it also waits for moves that still read the storage that it overwrites.
    struct access source = {.mode = ACCESS_UPDATE, .place = move->from, .start = move->start, .end = move->end};
    return wait_for_moves(move->residency->moves.root, move->command, &source);
}

// What is being planned: a command, and how many dependencies it had before any move.
struct plan {
    struct command *command;
    size_t own_dependencies;
    struct command_list *agenda;
};

static cl_int add_move(const struct plan *plan, cl_mem buffer, struct move range) {
    struct residency *residency = buffer->residency;
    struct command *command = command_create(buffer->context, NULL, CL_COMMAND_MIGRATE_MEM_OBJECTS, 0, sizeof range);
    if (!command) return OUT_OF_MEMORY();
    struct move *move = command->move = command->payload;
    *move = range;
    move->command = command;
    move->residency = residency;
    command->held = retain(buffer);
    command->work.kind = WORK_COPY;
    command->work.copy = (struct copy){
        .to = {.address = residency->storage[move->to] + move->start, .place = move->to},
        .from = {.address = residency->storage[move->from] + move->start, .place = move->from},
        .region = {move->end - move->start, 1, 1},
    };
    // A move that could not be ordered goes through the graph as a failed one, which undoes its record.
    work_set_status(&command->work, order_move(move, plan->command, plan->own_dependencies));
    tree_insert(&residency->moves, &move->node, move->start);
    list_push(plan->agenda, command);
    return CL_SUCCESS;
}

// After a failed move, what was to arrive is to be found at its source alone.
static void undo(const struct move *move) {
    struct validity *validity = &move->residency->validity;
    for (size_t start = move->start, end; start < move->end; start = end) {
        struct segment segment = validity_at(validity, start);
        end = min_size(segment.end, move->end);
        if (segment.places & only(move->to))
            validity_set(validity, start, end, (segment.places & ~only(move->to)) ?: only(move->from));
    }
}

void residency_move_ended(struct command *command) {
    struct move *move = command->move;
    pthread_mutex_lock(&move->residency->lock);
    tree_remove(&move->residency->moves, &move->node);
    if (command->work.status != CL_SUCCESS) undo(move);
    pthread_mutex_unlock(&move->residency->lock);
}

// ---- Planning ----

// A device's memory is the better source for another device, as the copy may go from card to card. But only the
// host's is sure to be there after a device has been lost.
static unsigned choose_source(place_set places) {
    cl_device_id device = device_at((unsigned)__builtin_ctz(places & ~only(HOST_PLACE) ?: places));
    if (device->ops->status(device) == CL_SUCCESS) return device->place;
    clear_reason();
    return (unsigned)__builtin_ctz(places);
}

static cl_int fetch(const struct plan *plan, const struct access *access) {
    struct validity *validity = &access->buffer->residency->validity;
    for (size_t start, end = access->start; end < access->end;) {
        start = validity_next_missing(validity, end, access->place);
        if (start >= access->end) break;
        struct segment segment = validity_at(validity, start);
        end = min_size(segment.end, access->end);
        struct move range = {.start = start, .end = end, .from = choose_source(segment.places), .to = access->place};
        TRY(add_move(plan, access->buffer, range));
        TRY(validity_set(validity, start, end, segment.places | only(access->place)));
    }
    return CL_SUCCESS;
}

// Pages are in one place at a time, and come even if they are to be overwritten. A few cost less to fault than to
// ask for, and those that have never been touched need not come to the host.
static cl_int fetch_pages(const struct plan *plan, const struct access *access) {
    enum { FEWEST_BYTES = 64 * KIB };
    struct validity *validity = &access->buffer->residency->validity;
    // The host touches unified shared memory with no map, so a request for its pages is believed over the record.
    bool is_asked = plan->command->event.type == CL_COMMAND_MIGRATEMEM_INTEL && access->place != HOST_PLACE;
    for (size_t start = access->start, end; start < access->end; start = end) {
        struct segment segment = validity_at(validity, start);
        end = min_size(segment.end, access->end);
        unsigned from = segment.places && !is_asked ? (unsigned)__builtin_ctz(segment.places) : HOST_PLACE;
        if (from == access->place) continue;
        TRY(device_at(from)->ops->status(device_at(from)));
        if (end - start >= FEWEST_BYTES)
            TRY(add_move(plan, access->buffer,
                         (struct move){.start = start, .end = end, .from = from, .to = access->place}));
    }
    return validity_set(validity, access->start, access->end, only(access->place));
}

// Shared storage whose pages never move is host memory to every command, whichever device its queue has.
static void use_on_host(struct command *command, struct access *access) {
    const struct residency *residency = access->buffer->residency;
    access->place = HOST_PLACE;
    if (command->work.kind != WORK_COPY) return;
    struct location *sides[] = {&command->work.copy.to, &command->work.copy.from};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if ((uintptr_t)sides[i]->address - (uintptr_t)residency->visible < residency->size)
            sides[i]->place = HOST_PLACE;
}

// The place to copy a range from: the host if it has it all and the copy ends there, the queue's own if that has, any
// other that has, or else the host once the rest has been gathered there.
static unsigned choose_place(const struct residency *residency, const struct access *access, unsigned destination) {
    place_set whole = validity_common(&residency->validity, access->start, access->end);
    if (whole == EVERYWHERE) return residency->storage[access->place] ? access->place : HOST_PLACE;
    if (whole & only(destination)) return destination;
    if (whole & only(access->place)) return access->place;
    return whole ? (unsigned)__builtin_ctz(whole) : HOST_PLACE;
}

static cl_int bind_source(struct command *command, struct access *access) {
    struct residency *residency = access->buffer->residency;
    struct location *source = &command->work.copy.from;
    source->place = access->place = choose_place(residency, access, command->work.copy.to.place);
    TRY(residency_storage(residency, access->place, &source->address));
    source->address += access->start;
    return CL_SUCCESS;
}

static cl_int plan_reading(const struct plan *plan, struct access *access) {
    struct residency *residency = access->buffer->residency;
    cl_device_id provider = residency->host_provider;
    if (provider && provider->has_left) return provider->ops->status(provider);
    bool is_managed = residency->host_kind == MEMORY_MANAGED;
    if (residency->is_shared && !is_managed) use_on_host(plan->command, access);
    if (access->mode == ACCESS_READ_ANYWHERE) TRY(bind_source(plan->command, access));
    if (is_managed)
        TRY(fetch_pages(plan, access));
    else if (access->mode != ACCESS_REPLACE)
        TRY(fetch(plan, access));
    return wait_for_moves(residency->moves.root, plan->command, access);
}

static cl_int plan_writing(const struct plan *plan, struct access *access) {
    (void)plan;
    return validity_set(&access->buffer->residency->validity, access->start, access->end, only(access->place));
}

static cl_int with_lock(cl_int (*step)(const struct plan *, struct access *), const struct plan *plan,
                        struct access *access) {
    pthread_mutex_lock(&access->buffer->residency->lock);
    cl_int status = step(plan, access);
    pthread_mutex_unlock(&access->buffer->residency->lock);
    return status;
}

cl_int residency_plan(struct command *command, struct command_list *agenda) {
    struct plan plan = {command, command->dependency_count, agenda};
    struct access *end = command->accesses + command->access_count;
    // All reads come first: a command may be given the same bytes twice.
    for (struct access *access = command->accesses; access < end; access++)
        if (access->buffer) TRY(with_lock(plan_reading, &plan, access));
    for (struct access *access = command->accesses; access < end; access++)
        if (access->buffer && access_writes(access)) TRY(with_lock(plan_writing, &plan, access));
    return CL_SUCCESS;
}
