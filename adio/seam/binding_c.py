def dump_adio_calls(func: dict) -> None:
    """Lets a ROMIO driver take the call. See adio_calls.h."""
    name: str = get_function_name(func, func['_is_large'])[len("MPI_"):]
    arguments: str = ", ".join(p['name'] for p in func['c_parameters'])
    if re.search(r'read|write', name):
        name = re.sub(r'_c$', '', name)

    if re.search(r'open|delete|datarep', name):
        G.out.append("ADIO_OFFER(%s, (%s));" % (name, arguments))
    else:
        handle: str = "fh ? *fh : MPI_FILE_NULL" if name == "File_close" else "fh"
        G.out.append("ADIO_TAKE(%s, %s, (%s));" % (handle, name, arguments))
