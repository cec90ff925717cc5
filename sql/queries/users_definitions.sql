-- The name and text, in lower case, of each view and macro that a user has saved.
with entries as (
    select
        schema_name,
        view_name as name,
        sql as definition
    from duckdb_views()
    where not internal
    union all
    select
        schema_name,
        function_name as name,
        macro_definition as definition
    from duckdb_functions()
    where not internal and macro_definition is not null
)

select
    lower(entries.name) as name,
    lower(entries.definition) as definition
from entries
cross join _store.format
where not (entries.schema_name = 'main' and list_contains(format.definitions, entries.name));
