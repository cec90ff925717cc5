-- The digest of the stored views and macros, and the public views that are there.
select
    format.digest,
    (
        select list(public.view_name)
        from duckdb_views() as public
        where public.database_name = current_database() and public.schema_name = 'main'
    ) as view_names
from _store.format;
