# Bundles the viewer's page. That takes just esbuild; Node.js is needed only to lint it.

# tickline_embed_page(SOURCE) has the page built before SOURCE, which embeds it from TL_PAGE_DIRECTORY.
function(tickline_embed_page source)
    set(from ${PROJECT_SOURCE_DIR}/viewer)
    set(to ${PROJECT_BINARY_DIR}/viewer)
    set(files ${to}/index.html ${to}/viewer.js ${to}/viewer.css)
    file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${from}/src/*.ts ${from}/src/*.css)
    add_custom_command(OUTPUT ${files}
        COMMAND ${TICKLINE_ESBUILD} viewer=src/viewer.ts --bundle --minify --target=es2020 --log-level=warning --outdir=${to}
        COMMAND ${CMAKE_COMMAND} -E copy index.html ${to}
        WORKING_DIRECTORY ${from}
        DEPENDS ${inputs} ${from}/index.html
        COMMENT "Bundling the viewer")
    set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${files}"
        COMPILE_DEFINITIONS TL_PAGE_DIRECTORY="${to}")
endfunction()
